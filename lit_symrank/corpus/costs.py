"""A user's own table: an `integrand` column, and a cost column for each method, empty where it failed."""

import logging
import math
import re
from pathlib import Path

from lit_symrank.corpus.rows import SPLIT_NAMES, LabelledRows, Row, solved_where_costed
from lit_symrank.corpus.tables import INTEGRAND, Record, read_table

log = logging.getLogger(__name__)

MAX_COST = 1e30  # costs are kept in single precision
_NOT_METHODS = re.compile(
    r"integrand|integral|variable|source|split|id|index|row|#|no\.?|unnamed: \d+|__index_level_\d+__"
)
_FAILED = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "fail", "failed"}
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")


def read_costs(path: Path) -> LabelledRows:
    table = read_table(path)
    candidates = [column for column in table.headers if not _NOT_METHODS.fullmatch(column)]
    notes = _text_columns(path, candidates)
    if notes:
        log.warning("%s: not methods, as they hold no numbers: %s", path, ", ".join(sorted(notes)))
    columns = [column for column in candidates if column not in notes]
    rows = (_row(record, columns) for record in table.records)
    return LabelledRows(tuple(table.headers[column] for column in columns), rows)


def _text_columns(path: Path, columns: list[str]) -> set[str]:
    numberless, with_text = set(columns), set()
    for record in read_table(path).records:
        for column in list(numberless):
            cell = record.cells.get(column)
            if str(cell).strip().lower() in _FAILED:
                continue
            if re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?(\s?[^\W\d]{1,5})?", str(cell).strip()):
                numberless.remove(column)
            else:
                with_text.add(column)
        if not numberless:
            break
    return numberless & with_text


def _row(record: Record, columns: list[str]) -> Row:
    integrand, variable, source, split = (
        "" if record.cells.get(column) is None else str(record.cells[column]).strip()
        for column in (INTEGRAND, "variable", "source", "split")
    )
    row = Row(record.number, integrand, (), (), variable or None, source or None, SPLIT_NAMES.get(split.lower()))
    if record.error:
        return row._replace(error=record.error)
    if "split" in record.cells and row.split is None:
        return row._replace(error=f"split is {split[:40]!r}, not train, valid or test")
    costs = []
    for column in columns:
        try:
            costs.append(_cost(record.cells.get(column)))
        except ValueError as error:
            return row._replace(error=f"column '{column}': {error}")
    return row._replace(costs=costs, solved=solved_where_costed(costs))


def _cost(cell: object) -> float:
    text = str(cell).strip().lower()
    if text in _FAILED:
        return math.nan
    if _THOUSANDS_OR_DECIMAL.fullmatch(text):
        raise ValueError(f"{text} could be {text.replace(',', '')} or {text.replace(',', '.')}; write one of those")
    try:
        cost = float(text.replace(",", "."))
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not a number") from None
    if not 0 <= cost <= MAX_COST:
        raise ValueError(f"the cost {text[:40]} is not between 0 and {MAX_COST}; leave it empty where a method failed")
    return cost
