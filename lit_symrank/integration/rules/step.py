"""A derivation's steps, and what a rule needs from the search that applies it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from sympy import Add, Expr, Integral, Mul, S, Symbol

from lit_symrank.integration.methods.shapes import substitute


class Step(NamedTuple):
    """One rule applied to one integral, which leaves `done + factor * (the integrals of the substeps)`.

    Attributes:
        answer: An antiderivative, in `variable`. It may jump where the derivation's final answer does not.
        expression: What a substitution names, or the factor that integration by parts differentiates.
        other_part: For integration by parts, how the other factor was integrated.
    """

    rule: str
    integrand: Expr
    variable: Symbol
    answer: Expr
    substeps: tuple["Step", ...] = ()
    factor: Expr = S.One
    done: Expr = S.Zero
    expression: Expr | None = None
    other_part: "Step | None" = None

    @property
    def remaining(self) -> Expr:
        """What the integral equals after this step, with the substeps' integrals unevaluated."""
        if not self.substeps:
            return self.answer
        integrals = [Integral(step.integrand, step.variable) for step in self.substeps]
        return self.done + Mul(self.factor, Add(*integrals))

    def walk(self) -> Iterator["Step"]:
        """This step and all below it, each before its own."""
        yield self
        for step in (self.other_part, *self.substeps) if self.other_part else self.substeps:
            yield from step.walk()

    def with_answer(self, unknown: Symbol, value: Expr) -> "Step":
        """The same steps, once an integral that came back has been solved for."""
        if not self.answer.has(unknown):
            return self
        substeps = tuple(step.with_answer(unknown, value) for step in self.substeps)
        return self._replace(answer=substitute(self.answer, {unknown: value}), substeps=substeps)


class Solver(Protocol):
    def solve(self, f: Expr, x: Symbol, weight: Expr | None = None) -> Step:
        """Raises Unsolved. Give a `weight` if the integral counts just that many times in the one it came from."""

    def next_variable(self, x: Symbol) -> Symbol:
        """The variable for a substitution in an integral over x."""


class Move(NamedTuple):
    """A rule that may apply to an integral.

    Attributes:
        name: The rule's, followed for one with an application expression by its kind: "parts:polynomial".
        apply: Raises Unsolved if the rule does not fit, or an integral that it leaves cannot be done.
        doubted: A model gives it so little chance that it can wait until the other moves have failed everywhere.
    """

    name: str
    apply: Callable[[Solver, Expr, Symbol], Step]
    expression: Expr | None = None
    doubted: bool = False

    @property
    def rule(self) -> str:
        return self.name.partition(":")[0]
