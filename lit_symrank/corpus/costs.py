"""A user's own table: an `integrand` column, and a cost column for each method, empty where it failed."""

import logging
import math
import re
from functools import cached_property
from pathlib import Path

from lit_symrank.corpus.rows import SPLIT_NAMES, LabelledRows, Row, solved_where_costed
from lit_symrank.corpus.tables import INTEGRAND, Record, read_table
from lit_symrank.errors import InputError

log = logging.getLogger(__name__)

MAX_COST = 1e30  # costs are kept in single precision
_NOT_METHODS = re.compile(
    r"integrand|integral|variable|source|split|id|index|row|#|no\.?|unnamed: \d+|__index_level_\d+__"
)
_FAILED = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "fail", "failed"}
_DECIMAL = re.compile(r"\d+([.,])\d+")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[.,'\s])\d{3}(?:(?P=mark)\d{3})*(?:(?!(?P=mark))[.,]\d+)?")
_SUMMARY_ROWS = {"total", "totals", "sum", "mean", "average", "median", "count", "min", "max"}
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def read_costs(path: Path) -> LabelledRows:
    table = read_table(path)
    candidates = [column for column in table.headers if not _NOT_METHODS.fullmatch(column)]
    notes = _text_columns(path, candidates)
    if notes:
        log.warning("%s: not methods, as they hold no numbers: %s", path, ", ".join(sorted(notes)))
    columns = [column for column in candidates if column not in notes]
    numbers = _Numbers(path, columns, table.delimiter)
    rows = (_row(record, numbers) for record in table.records)
    return LabelledRows(tuple(table.headers[column] for column in columns), rows)


def _text_columns(path: Path, columns: list[str]) -> set[str]:
    numberless, with_text = set(columns), set()
    for record in read_table(path).records:
        for column in list(numberless):
            cell = record.cells.get(column)
            if str(cell).strip().lower() in _FAILED:
                continue
            if re.fullmatch(r"[-+]?[\d.,][\d.,'\s]*([eE][-+]?\d+)?(\s?[^\W\d]{1,5})?", str(cell).strip()):
                numberless.remove(column)
            else:
                with_text.add(column)
        if not numberless:
            break
    return numberless & with_text


def _row(record: Record, numbers: "_Numbers") -> Row:
    integrand, variable, source, split = (
        "" if record.cells.get(column) is None else str(record.cells[column]).strip()
        for column in (INTEGRAND, "variable", "source", "split")
    )
    row = Row(record.number, integrand, (), (), variable or None, source or None, SPLIT_NAMES.get(split.lower()))
    if record.error:
        return row._replace(error=record.error)
    if integrand.lower() in _SUMMARY_ROWS:
        return row._replace(error=f"{integrand!r} marks a summary of the other rows, not an integrand")
    if "split" in record.cells and row.split is None:
        return row._replace(error=f"split is {split[:40]!r}, not train, valid or test")
    costs = []
    for column in numbers.columns:
        try:
            costs.append(numbers.cost(record.cells.get(column)))
        except InputError as error:
            return row._replace(error=f"column '{column}': {error}")
    return row._replace(costs=costs, solved=solved_where_costed(costs))


class _Numbers:
    """Reads costs. Whether 1,250 or 1.250 is over a thousand is settled by the file's other cells, or refused."""

    def __init__(self, path: Path, columns: list[str], delimiter: str | None) -> None:
        self.path, self.columns, self.delimiter = path, columns, delimiter

    @cached_property
    def decimal_marks(self) -> set[str]:
        cells = (str(record.cells.get(column)) for record in read_table(self.path).records for column in self.columns)
        return {found[1] for cell in cells if (found := _DECIMAL.fullmatch(cell)) and not _AMBIGUOUS.fullmatch(cell)}

    def cost(self, cell: object) -> float:
        text = str(cell).strip().lower()
        if text in _FAILED:
            return math.nan
        plain = self._without_thousands(text).replace(",", ".")
        try:
            cost = float(plain)
        except ValueError:
            raise InputError(f"{text[:40]!r} is not a number") from None
        if not 0 <= cost <= MAX_COST:
            raise InputError(f"{text[:40]} is not between 0 and {MAX_COST}; leave it empty where a method failed")
        return cost

    def _without_thousands(self, text: str) -> str:
        if not _AMBIGUOUS.fullmatch(text):
            grouped = _GROUPED.fullmatch(text)
            return text.replace(grouped["mark"], "") if grouped else text
        mark = text[-4]
        if mark == "." and self.delimiter in (",", None):
            return text
        if len(self.decimal_marks) == 1:
            return text if mark in self.decimal_marks else text.replace(mark, "")
        if not self.decimal_marks and (mark == ",") == (self.delimiter == ";"):
            return text
        raise InputError(f"{text} could be {text.replace(mark, '')} or {float(text.replace(mark, '.'))}")
