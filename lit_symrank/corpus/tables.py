"""Users' tables of integrands: CSV, JSON Lines, Parquet or plain lines in, and CSV out."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from lit_symrank.errors import InputError
from lit_symrank.expr.limits import MAX_CHARACTERS
from lit_symrank.files import decoded

INTEGRAND = "integrand"
DELIMITED_SUFFIXES = (".csv", ".tsv")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")

_DELIMITERS = ",;\t|"
_TITLE_LINES = 20
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Record(NamedTuple):
    """One row: its number as an editor shows it, its cells by column, and what is wrong with it, if anything."""

    number: int
    cells: dict[str, Any]
    error: str | None = None


class Table(NamedTuple):
    """Column names are stripped and lower-cased, as are the keys of `Record.cells`; `headers` has them as written."""

    headers: dict[str, str]
    records: Iterator[Record]
    delimiter: str | None = None


def read_table(path: Path) -> Table:
    """Open a table that has an `integrand` column, or a `.txt` file with one integrand a line."""
    suffix = path.suffix.lower()
    if suffix in DELIMITED_SUFFIXES or suffix == ".txt":
        table = _delimited(path)
    elif suffix in JSON_LINES_SUFFIXES:
        keys = dict.fromkeys(key for record in _json_records(path) for key in record.cells)
        table = Table({_column(key): key.strip() for key in keys}, map(_with_column_keys, _json_records(path)))
    elif suffix == ".parquet":
        table = _parquet(path)
    else:
        raise InputError(f"{path}: expected a .csv, .tsv, .txt, .jsonl or .parquet file")
    if INTEGRAND not in table.headers:
        raise InputError(f"{path}: no '{INTEGRAND}' column")
    return table


def write_csv(stream: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """Write rows so that a spreadsheet shows `-x+1` as text instead of running it. `read_table` undoes this."""
    csv.writer(stream, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in row]
        for row in rows
    )


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open a user's text file, turning a failure to decode or split it into an `InputError`."""
    try:
        with decoded(path.open("rb"), path) as stream:
            yield stream
    except csv.Error as error:
        raise InputError(f"{path}: {error}") from error


def _column(header: str) -> str:
    return header.strip().lower()


def _headers(path: Path, written: Sequence[str]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for header in filter(str.strip, written):
        if _column(header) in headers:
            raise InputError(f"{path}: two columns are named '{header.strip()}'")
        headers[_column(header)] = header.strip()
    return headers


def _delimited(path: Path) -> Table:
    """The header is the first line with an `integrand` cell, which also gives away the delimiter."""
    with open_text(path) as stream:
        for number, line in enumerate(islice(stream, _TITLE_LINES), 1):
            for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
                header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if INTEGRAND in map(_column, header):
                    if len(header) == 1:
                        return Table(_headers(path, header), _lines(path, skip=number))
                    return Table(_headers(path, header), _delimited_records(path, number, header, delimiter), delimiter)
    if path.suffix.lower() == ".txt":
        return Table({INTEGRAND: INTEGRAND}, _lines(path, skip=0))
    raise InputError(f"{path}: no '{INTEGRAND}' column in the first {_TITLE_LINES} lines")


def _lines(path: Path, skip: int) -> Iterator[Record]:
    with open_text(path) as stream:
        for number, line in islice(enumerate(stream, 1), skip, None):
            if (text := _text(line.strip().strip('"'))) and not text.startswith("#"):
                yield Record(number, {INTEGRAND: text})


def _delimited_records(path: Path, header_line: int, header: list[str], delimiter: str) -> Iterator[Record]:
    columns = [_column(name) for name in header]
    width = max(index for index, name in enumerate(columns) if name) + 1
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_CHARACTERS))
    with open_text(path) as stream:
        reader = csv.reader(islice(stream, header_line, None), delimiter=delimiter, skipinitialspace=True)
        lines_read = 0
        for row in reader:
            number, lines_read = header_line + lines_read + 1, reader.line_num
            cells = [_text(cell) for cell in row]
            if not any(cells):
                continue
            if len(cells) < width or any(cells[width:]):
                error = f"{len(cells)} cells under {width} headers; quote any cell that holds '{delimiter}'"
                yield Record(number, {}, error)
            else:
                yield Record(number, dict(zip(columns, cells, strict=False)))


def _text(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def _json_records(path: Path) -> Iterator[Record]:
    with open_text(path) as stream:
        for number, line in enumerate(stream, 1):
            if not line.strip():
                continue
            try:
                cells = json.loads(line)
            except (ValueError, RecursionError) as error:
                yield Record(number, {}, f"not JSON: {error}")
            else:
                yield Record(number, cells) if isinstance(cells, dict) else Record(number, {}, "not a JSON object")


def _with_column_keys(record: Record) -> Record:
    return record._replace(cells={_column(key): value for key, value in record.cells.items()})


def _parquet(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    @contextmanager
    def opened() -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(path) as file:
                yield file
        except pa.ArrowException as error:
            raise InputError(f"{path}: not a readable Parquet file: {error}") from error

    def records() -> Iterator[Record]:
        with opened() as file:
            batches = (batch.rename_columns(columns) for batch in file.iter_batches(batch_size=4096))
            for number, cells in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                yield Record(number, cells)

    with opened() as file:
        names = file.schema_arrow.names
    columns = [_column(name) for name in names]
    return Table(_headers(path, names), records())
