"""Asks a model about a problem's symbols. Only a model that is not ONNX costs the import of torch."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lit_symrank.errors import InputError
from lit_symrank.files import read_once
from lit_symrank.portable import open_onnx
from lit_symrank.prover.clauses import ClauseSet
from lit_symrank.prover.graph import ClauseGraph, Floats, clause_graph


@dataclass(frozen=True)
class Advisor:
    """A model of symbol weights or of precedences. It is read once in each process."""

    path: Path

    @property
    def advice(self) -> str:
        """`weights` or `precedence`."""
        return _load(self.path)[0]

    def __call__(self, problem: ClauseSet) -> Floats:
        """Each symbol's weight or cost."""
        return _load(self.path)[1](clause_graph(problem))[: len(problem.names)]


@read_once
def _load(path: Path) -> tuple[str, Callable[[ClauseGraph], Floats]]:
    if path.suffix.lower() == ".onnx":
        session, description = open_onnx(path)
        if "advice" in description:
            return description["advice"], lambda graph: session.run(None, graph._asdict())[0]
    else:
        from lit_symrank.nn.storage import load_network
        from lit_symrank.nn.symbols import SymbolNetwork

        if isinstance(network := load_network(path), SymbolNetwork):
            return network.spec.advice, network.values
    raise InputError(f"{path}: ranks integration methods or rules, not a prover's symbols")
