"""A file of integrands to work on: generated, or a user's own."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from sympy import Expr, Symbol

from lit_symrank.corpus.rows import SPLIT_NAMES
from lit_symrank.corpus.tables import INTEGRAND, Record, read_table
from lit_symrank.errors import InputError
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.expr.tree import choose_variable
from lit_symrank.integration.problem import assumed_symbols, read_problem


class Integrand(NamedTuple):
    """One row, as text."""

    key: str
    """The same for the same problem, in whatever file and row."""
    row: int
    text: str
    variable: str | None
    assumptions: str | None
    """JSON, such as `{"a": {"positive": true}}`."""
    source: str | None
    split: str | None

    def parsed(self) -> tuple["Integrand", Expr, Symbol]:
        """The row with its variable filled in, the expression and the variable."""
        symbols = assumed_symbols(json.loads(self.assumptions or "{}"))
        if self.variable:
            symbols.setdefault(self.variable, Symbol(self.variable))
        f, _ = read_problem(parse_sympy(self.text, symbols=symbols), "x")
        name = self.variable or choose_variable({symbol.name for symbol in f.free_symbols})
        return self._replace(variable=name), f, symbols.get(name, Symbol(name))

    def columns(self) -> dict[str, Any]:
        named = self._asdict()
        return {"problem": named.pop("key"), INTEGRAND: named.pop("text")} | named


def read_integrands(path: Path, refuse: Callable[[str], object]) -> list[Integrand]:
    """The distinct integrands of a table. What is wrong with any other row is passed to `refuse`."""
    found: dict[str, Integrand] = {}
    for record in read_table(path).records:
        try:
            integrand = integrand_of(record)
        except InputError as error:
            refuse(f"{path}, row {record.number}: {error}")
        else:
            found.setdefault(integrand.key, integrand)
    if not found:
        raise InputError(f"{path}: holds no integrand")
    return list(found.values())


def integrand_of(record: Record) -> Integrand:
    if record.error:
        raise InputError(record.error)
    text, variable, source, split = (
        _text(record.cells.get(name)) for name in (INTEGRAND, "variable", "source", "split")
    )
    if text is None:
        raise InputError("the integrand is empty")
    if variable and not variable.isidentifier():
        raise InputError(f"the variable {variable!r} is not a name")
    if split and (split := split.lower()) not in SPLIT_NAMES:
        raise InputError(f"the split {split!r} is not train, valid or test")
    assumptions = _assumptions(record.cells.get("assumptions"))
    key = hashlib.blake2b(json.dumps([text, variable, assumptions]).encode(), digest_size=10).hexdigest()
    return Integrand(key, record.number, text, variable, assumptions, source, split)


def _text(cell: Any) -> str | None:
    return None if cell is None else str(cell).strip() or None


def _assumptions(cell: Any) -> str | None:
    try:
        given = (json.loads(cell) if isinstance(cell, str) and cell else cell) or {}
        # Parquet fills in, as nulls, the symbols and facts that other rows have.
        facts = {name: {k: v for k, v in each.items() if v is not None} for name, each in given.items() if each}
        return json.dumps(facts, sort_keys=True) if facts else None
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        raise InputError('assumptions must look like {"a": {"positive": true}}') from error
