"""What every reader of labelled data yields, and `fit` consumes."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

Split = Literal["train", "valid", "test"]
Objective = Literal["size", "time"]

SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "valid",
    "valid": "valid",
    "validation": "valid",
    "dev": "valid",
    "test": "test",
    "testing": "test",
}


class Row(NamedTuple):
    """One integrand and how each method did on it.

    | the method            | `solved` | `costs`       |
    |-----------------------|----------|---------------|
    | answered              | 1        | its cost      |
    | failed                | 0        | NaN           |
    | ran out of time       | 0        | a lower bound, or NaN if time is not the cost |
    | was not run           | NaN      | NaN           |

    A row that cannot be used has an `error`, and as much of the rest as could be read.

    Attributes:
        seconds: If the data is timed, how long each method ran, whatever came of it; NaN if it did not run.
        finished: With `seconds`: 1 if the method ended by itself, and 0 if that time is a lower bound.
        expressions: If the candidates are rules, the expression that each is applied with, or None.
    """

    number: int
    integrand: str
    costs: Sequence[float] = ()
    solved: Sequence[float] = ()
    variable: str | None = None
    source: str | None = None
    split: Split | None = None
    error: str | None = None
    seconds: Sequence[float] = ()
    finished: Sequence[float] = ()
    expressions: Sequence[str | None] = ()


class LabelledRows(NamedTuple):
    """One file's methods, and its rows, which are read as they are asked for."""

    methods: tuple[str, ...]
    rows: Iterable[Row]
    timed: bool = False
    marked: bool = False
    """Whether the rows have `expressions`."""


def solved_where_costed(costs: Sequence[float]) -> list[float]:
    """`solved` for formats in which a method has either a cost or failed."""
    return [0.0 if math.isnan(cost) else 1.0 for cost in costs]
