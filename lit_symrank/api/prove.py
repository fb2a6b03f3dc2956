"""Proves TPTP problems with E, under learned advice."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, get_args

from lit_symrank import shipped
from lit_symrank.api.advisor import Advisor
from lit_symrank.errors import InputError
from lit_symrank.prover import eprover
from lit_symrank.prover.clauses import ClauseSet
from lit_symrank.prover.problems import Problem, read_problem
from lit_symrank.prover.strategy import LiteralComparison, Queues, Strategy, cheapest_precedence, conjecture_weights
from lit_symrank.prover.survey import survey

MAX_ADVISED_CHARACTERS = 2_000_000
"""On more clauses than this, a model would cost more time than it saves."""

_PLAIN = {"weights": ("uniform", "conjecture"), "precedence": ("invfreq",)}


class ProofResult(NamedTuple):
    """
    Attributes:
        status: In the SZS ontology: Theorem, Unsatisfiable, CounterSatisfiable, ResourceOut and so on.
        processed: How many clauses E processed, if it could say.
        options: What E was run with, limits of time and memory apart.
        proof: In TPTP syntax, if one was asked for and found.
    """

    problem: str
    status: str
    processed: int | None
    seconds: float
    options: list[str]
    proof: str | None = None

    @property
    def proved(self) -> bool:
        return self.status in eprover.PROVED


@dataclass(frozen=True)
class Prover:
    """E with one set of options, which `prove` documents. Several threads may call it at once."""

    timeout: float = 10.0
    clause_limit: int | None = None
    weights: str | os.PathLike[str] = "learned"
    precedence: str | os.PathLike[str] = "auto"
    literal_comparison: LiteralComparison = "Normal"
    queues: Queues = "layered"
    proof: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.timeout < 1e6:
            raise InputError(f"timeout is {self.timeout}, not a positive number of seconds")
        if not (self.clause_limit is None or (isinstance(self.clause_limit, int) and 0 < self.clause_limit < 2**63)):
            raise InputError(f"clause_limit is {self.clause_limit}, not a whole number above 0")
        for name, choices in {"literal_comparison": LiteralComparison, "queues": Queues}.items():
            if getattr(self, name) not in get_args(choices):
                raise InputError(f"{name} is {getattr(self, name)!r}, not one of {', '.join(get_args(choices))}")
        if self.precedence == "auto":  # The learned one wins only where it was learned.
            object.__setattr__(self, "precedence", "learned" if self.literal_comparison == "TFOEqMin" else "invfreq")
        eprover.executable()
        for advice in _PLAIN:
            if (advisor := self._advisor(advice)) and advisor.advice != advice:
                raise InputError(f"{advisor.path}: is a model of {advisor.advice}, not of {advice}")

    def options(self, problem: Problem) -> list[str]:
        """E's options for this problem."""
        strategy = Strategy(
            literal_comparison=self.literal_comparison, clause_limit=self.clause_limit, queues=self.queues
        )
        reading = eprover.reading_options(problem)
        is_advised = (self.weights, self.precedence) != ("uniform", "invfreq")
        if clauses := self._clauses(problem, reading) if is_advised else None:
            if advisor := self._advisor("weights"):
                strategy = strategy._replace(weights=advisor(clauses))
            elif self.weights == "conjecture":
                strategy = strategy._replace(weights=conjecture_weights(clauses))
            if advisor := self._advisor("precedence"):
                strategy = strategy._replace(precedence=cheapest_precedence(clauses, advisor(clauses)))
        return [*reading, *strategy.options(clauses or ClauseSet("")), *(["--proof-object"] if self.proof else [])]

    def __call__(self, problem: Problem) -> ProofResult:
        began = time.perf_counter()
        options = self.options(problem)
        found = eprover.search(problem, options, self.timeout)
        status = "GaveUp" if found.status in eprover.REFUTED and not survey(problem).models_hold else found.status
        proof = found.proof if status in eprover.PROVED else None
        return ProofResult(problem.name, status, found.processed, time.perf_counter() - began, options, proof)

    def _clauses(self, problem: Problem, reading: list[str]) -> ClauseSet | None:
        text = eprover.clausify(problem, reading, self.timeout)
        with suppress(InputError):  # E prints some constructs, such as $let, that are no plain clauses.
            if text is not None and len(text) <= MAX_ADVISED_CHARACTERS:
                return ClauseSet(text)
        return None

    def _advisor(self, advice: str) -> Advisor | None:
        choice = getattr(self, advice)
        if choice in _PLAIN[advice]:
            return None
        if choice == "learned":
            return Advisor(shipped.PORTABLE_ADVISORS[advice])
        if not Path(choice).is_file():
            raise InputError(f"{advice} is {str(choice)!r}: not learned, {', '.join(_PLAIN[advice])} or a model file")
        return Advisor(Path(choice))


def prove(
    problem: str | os.PathLike[str],
    timeout: float = 10.0,
    clause_limit: int | None = None,
    weights: str | os.PathLike[str] = "learned",
    precedence: str | os.PathLike[str] = "auto",
    literal_comparison: LiteralComparison = "Normal",
    queues: Queues = "layered",
    proof: bool = False,
) -> ProofResult:
    """Run E on a TPTP file.

    Args:
        timeout: CPU seconds for the search, rounded up to a whole number.
        clause_limit: The most clauses to process. Unlike a timeout, it gives the same result on every machine.
        weights: Of the symbols, for choosing the next clause: learned, conjecture, uniform, or a model file.
        precedence: Of the symbols, for ordering terms: invfreq, learned, or a model file. auto is learned under
            TFOEqMin, and otherwise invfreq.
        literal_comparison: E's option of that name.
        queues: Where the next clause comes from: layered, by weight and depth, or plain, by weight and age.
        proof: Whether to keep the proof.
    """
    prover = Prover(timeout, clause_limit, weights, precedence, literal_comparison, queues, proof)
    return prover(read_problem(Path(problem)))
