"""Barket, England and Gerhard's files of Maple answer sizes."""

import json
import math
import re
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from lit_symrank.corpus.costs import MAX_COST
from lit_symrank.corpus.rows import LabelledRows, Row, solved_where_costed
from lit_symrank.corpus.tables import INTEGRAND, Table, open_text
from lit_symrank.errors import InputError

ALL_METHODS = (
    "default",
    "derivativedivides",
    "parts",
    "risch",
    "norman",
    "trager",
    "parallelrisch",
    "meijerg",
    "elliptic",
    "pseudoelliptic",
    "lookup",
    "gosper",
    "orering",
)
# Both are twelve long, and they differ in their last two places.
JSON_METHODS = ALL_METHODS[:12]
PARQUET_METHODS = tuple(method for method in ALL_METHODS if method != "lookup")
PARQUET_SIZES = "label_original"

_FAILED = -1
_OPENING = re.compile(r"\s*\[")
_SEPARATOR = re.compile(r"\s*,?\s*")


def read_json(path: Path) -> LabelledRows:
    """A list of `[integrand, prefix, integral, (the integral's prefix,) sizes]`, with 12 sizes or 13."""
    has_orering = any(_is_row(item) and len(item[-1]) == len(ALL_METHODS) for item in islice(_items(path), 1000))
    methods = ALL_METHODS if has_orering else JSON_METHODS
    rows = (
        _row(number, item[0], item[-1], len(methods))
        if _is_row(item)
        else Row(number, "", error="expected [integrand, prefix, integral, sizes]")
        for number, item in enumerate(_items(path), 1)
    )
    return LabelledRows(methods, rows)


def read_parquet(table: Table) -> LabelledRows:
    rows = (
        _row(number, cells[INTEGRAND], cells[PARQUET_SIZES], len(PARQUET_METHODS), cells.get("source"))
        for number, cells, _ in table.records
    )
    return LabelledRows(PARQUET_METHODS, rows)


def _is_row(item: Any) -> bool:
    return isinstance(item, list) and len(item) in (4, 5) and isinstance(item[-1], list)


def _items(path: Path) -> Iterator[Any]:
    """The items of a JSON list one at a time: a million rows as Python lists would take gigabytes."""
    with open_text(path) as stream:
        text = stream.read()
    opening = _OPENING.match(text)
    if opening is None:
        raise InputError(f"{path}: expected a JSON list of rows; name a JSON Lines file .jsonl")
    decoder, position = json.JSONDecoder(), opening.end()
    for number in count(1):
        if separator := _SEPARATOR.match(text, position):
            position = separator.end()
        if text.startswith("]", position):
            break
        try:
            item, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, row {number}: not JSON: {error}") from error
        yield item
    if text[position + 1 :].strip():
        raise InputError(f"{path}: there is more text after the list of rows")


def _row(number: int, integrand: Any, sizes: Any, expected: int, source: str | None = None) -> Row:
    row = Row(number, "" if integrand is None else str(integrand), variable="x", source=source)
    if not isinstance(sizes, list) or len(sizes) != expected:
        return row._replace(error=f"expected a list of {expected} sizes")
    if not all(type(size) in (int, float) and (size == _FAILED or 0 <= size <= MAX_COST) for size in sizes):
        return row._replace(error=f"a size is neither a positive number nor {_FAILED}")
    costs = [math.nan if size == _FAILED else size for size in sizes]
    return row._replace(costs=costs, solved=solved_where_costed(costs))
