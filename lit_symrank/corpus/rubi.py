"""Reads Albert Rich's integration test suite, in its Maple syntax."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sympy import Expr, Symbol, Tuple

from lit_symrank.errors import ExpressionError, InputError
from lit_symrank.expr.symbolic import parse_sympy

_OPENING = re.compile(r"\s*\w+\s*:=\s*\[")
_NO_ANSWER = re.compile(r"\b(Unintegrable|CannotIntegrate)\(")


@dataclass(frozen=True)
class RubiProblem:
    """One line of a file. Its expressions are parsed on demand, since the answers can be very long."""

    path: Path
    line: int
    fields: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.path.name}:{self.line}"

    @property
    def integrand(self) -> Expr:
        return self._parse(self.fields[0])

    @property
    def variable(self) -> Symbol:
        variable = self._parse(self.fields[1])
        if not variable.is_Symbol:
            raise InputError(f"{self.path}, line {self.line}: the variable {self.fields[1]!r} is not a symbol")
        return variable

    @property
    def answer(self) -> Expr | None:
        """The best known antiderivative, if there is one."""
        return None if _NO_ANSWER.search(self.fields[3]) else self._parse(self.fields[3])

    def _parse(self, text: str) -> Expr:
        try:
            expr = parse_sympy(text, dialect="maple")
        except ExpressionError as error:
            raise InputError(f"{self.path}, line {self.line}: {error}") from error
        if isinstance(expr, Tuple):
            raise InputError(f"{self.path}, line {self.line}: {text[:60]!r} is a list, not an expression")
        return expr


def read_rubi(path: Path) -> list[RubiProblem]:
    """The problems of one file, or of every `.txt` file below a folder."""
    files = sorted(path.rglob("*.txt")) if path.is_dir() else [path]
    problems = [problem for file in files for problem in _read_file(file)]
    if not problems:
        raise InputError(f"{path}: no problems found; expected lines like [integrand, variable, steps, answer]")
    return problems


def _read_file(path: Path) -> Iterator[RubiProblem]:
    # Only comments hold anything but ASCII, so their encoding does not matter.
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").split("\n"), start=1):
        text = _OPENING.sub("", line.partition("#")[0], count=1).strip()
        if text.strip("]:; \x1a"):
            fields = _fields(text)
            if len(fields) < 4:
                raise InputError(f"{path}, line {number}: expected one [integrand, variable, steps, answer]")
            yield RubiProblem(path, number, fields)


def _fields(text: str) -> tuple[str, ...]:
    """The items of the list that `text` is, or nothing if it is not one."""
    fields, start, depth = [], 1, 0
    for mark in re.finditer(r"[][(),]", text) if text.startswith("[") else ():
        depth += (mark[0] in "[(") - (mark[0] in "])")
        if depth == 0 or (depth == 1 and mark[0] == ","):
            fields.append(text[start : mark.start()].strip())
            start = mark.end()
        if depth == 0:
            return () if text[start:].strip(",]:; ") else tuple(fields)
    return ()
