"""The bookkeeping of a labelling run: its input's bad rows, its progress bar and what it did."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sympy import Expr, Symbol
from tqdm import tqdm

from lit_symrank.corpus.integrands import Integrand, read_integrands
from lit_symrank.corpus.runner import progress_bar
from lit_symrank.errors import InputError


def software() -> str:
    return json.dumps({name: version(name) for name in ("lit-symrank", "sympy", "python-flint")})


class Tally:
    """Counts problems. One that cannot be read is passed to `warn`, and left out."""

    unit = "problem"

    def __init__(self, warn: Callable[[str], object]) -> None:
        self._warn = warn
        self.total = self.already_labelled = 0
        self.statuses = Counter[str]()
        self.bad_rows: list[str] = []

    def figures(self) -> dict[str, Any]:
        named = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return {f"{self.unit}s": named.pop("total")} | named

    def progress(self, total: int, left: int) -> "tqdm[Any]":
        self.total, self.already_labelled = total, total - left
        self._bar = progress_bar(total=total, initial=total - left, unit=self.unit)
        return self._bar

    def refuse(self, message: str) -> None:
        self.bad_rows.append(message)
        self._warn(message)


class IntegrandTally(Tally):
    """Also reads the integrands of `path`."""

    unit = "integrand"

    def __init__(self, path: Path, warn: Callable[[str], object]) -> None:
        super().__init__(warn)
        self._path = path
        self.method_seconds = self.checking_seconds = 0.0

    def read(self) -> list[Integrand]:
        return read_integrands(self._path, self.refuse)

    def parsed(self, integrands: Iterable[Integrand]) -> Iterator[tuple[Integrand, Expr, Symbol]]:
        for integrand in integrands:
            try:
                yield integrand.parsed()
            except InputError as error:
                self.refuse(f"{self._path}, row {integrand.row}: {error}")
                self._bar.update()
