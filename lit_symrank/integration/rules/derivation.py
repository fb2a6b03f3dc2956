"""A finished derivation, and how it reads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy
from sympy import Expr, Integral, Symbol
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from lit_symrank.integration.rules.step import Step
from lit_symrank.integration.verifier import verify

_SAID = {
    "constant": "The integral of a constant",
    "constant_multiple": "Take out the constant",
    "sum": "Integrate term by term",
    "product_rule": "Two terms are the derivative of a product",
    "expand": "Multiply out",
    "partial_fractions": "Split into partial fractions",
    "cancel": "Simplify",
    "product_to_sum": "Write the product as a sum",
    "conjugate": "Multiply by the conjugate",
    "factor": "Factor the denominator",
    "exponentials": "Write with exponentials",
    "complete_square": "Complete the square",
    "quadratic_denom": "Split into partial fractions",
    "split_numerator": "Split off the derivative of the quadratic",
    "sines": "Write with sines and cosines",
    "power": "The power rule",
    "cyclic_parts": "Integrate by parts until the integral comes back, and solve for it",
}
_IDENTITIES = ("trig", "hyperbolic")


class Line(NamedTuple):
    """`words` has a `{}` for each of `formulas`. What it says gives `integral = value`."""

    depth: int
    words: str
    formulas: tuple[Expr, ...]
    integral: Expr
    value: Expr


@dataclass(frozen=True)
class Derivation:
    """What `steps` returns. `str` gives it as text, `latex()` as LaTeX, and Jupyter renders it.

    Attributes:
        antiderivative: Verified; None if no derivation was found.
        root: The first step, which holds the others.
        nodes: How many times the search tried a rule.
        failure: Why there is no derivation.
    """

    integrand: Expr
    variable: Symbol
    antiderivative: Expr | None = None
    root: Step | None = None
    nodes: int = 0
    failure: str | None = None

    def lines(self) -> list[Line]:
        if self.root is None or self.antiderivative is None:
            return []
        lines = list(_lines(self.root, 0, conclude=True))
        if str(self.antiderivative) != str(self.root.answer):
            jumped = verify(self.root.integrand, self.root.answer, self.variable).fault == "jumps"
            words = "In a form with no jumps" if jumped else "That is, up to a constant on each interval"
            lines.append(Line(0, words, (), Integral(self.integrand, self.variable), self.antiderivative))
        return lines

    def __str__(self) -> str:
        show = _Text().doprint
        rows = [
            f"{'  ' * line.depth}{_words(line, str, show)}: {show(line.integral)} = {show(line.value)}"
            for line in self.lines()
        ]
        whole = Integral(self.integrand, self.variable)
        return "\n".join(rows) or f"No derivation was found for {show(whole)}: {self.failure}"

    def __repr__(self) -> str:
        return str(self)

    def latex(self) -> str:
        """An `aligned` environment, for math mode."""
        rows = []
        for line in self.lines():
            indent = "&" + r"\quad " * line.depth
            rows.append(indent + _words(line._replace(words=line.words + ":"), r"\text{{{}}}".format, sympy.latex))
            rows.append(rf"{indent}\quad {sympy.latex(line.integral)} = {sympy.latex(line.value)}")
        if not rows:
            rows = [rf"&\text{{No derivation was found for }}{sympy.latex(Integral(self.integrand, self.variable))}"]
        return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"


def _words(line: Line, text: Callable[[str], str], formula: Callable[[Expr], str]) -> str:
    pieces = [text(piece) if piece else "" for piece in line.words.split("{}")]
    return "".join(piece + shown for piece, shown in zip(pieces, [*map(formula, line.formulas), ""], strict=True))


def _lines(step: Step, depth: int, conclude: bool = False) -> Iterator[Line]:
    integral = Integral(step.integrand, step.variable)
    if step.rule == "recurrence":
        yield Line(depth, "This is an integral met above; solving that equation for it", (), integral, step.answer)
        return
    inner = step.substeps[0] if step.substeps else step
    if not inner.substeps and inner.rule != "recurrence" and (inner is step or step.rule == "constant_multiple"):
        yield Line(depth, _SAID.get(inner.rule, "A standard integral"), (), integral, step.answer)
        return
    if step.other_part is not None and step.expression is not None:
        other = step.other_part
        formulas = step.expression, other.integrand, other.answer
        yield Line(depth, "By parts, differentiating {} and integrating {} to {}", formulas, integral, step.remaining)
        if any(each.substeps and each.rule != "constant_multiple" for each in other.walk()):
            yield from _lines(other, depth + 1)
    elif step.expression is not None:
        yield Line(depth, "Substitute {} = {}", (inner.variable, step.expression), integral, step.remaining)
    else:
        words = "Use an identity" if step.rule.startswith(_IDENTITIES) else _SAID.get(step.rule, "Rewrite")
        yield Line(depth, words, (), integral, step.remaining)
    printed = step.integrand.as_ordered_terms() if step.rule == "sum" else []
    for substep in sorted(step.substeps, key=lambda each: [*printed, each.integrand].index(each.integrand)):
        yield from _lines(substep, depth + 1)
    if inner.variable != step.variable and step.expression is not None:
        yield Line(depth, "Put back {} = {}", (inner.variable, step.expression), integral, step.answer)
    elif conclude or step.rule in ("parts", "product_rule", "sum"):
        yield Line(depth, "So", (), integral, step.answer)


class _Text(StrPrinter):  # type: ignore[misc]
    def _print_Integral(self, integral: Any) -> str:
        return f"∫ {self.parenthesize(integral.function, PRECEDENCE['Add'])} d{integral.variables[0]}"

    def _print_Mul(self, product: Any) -> str:
        """A divisor goes before the integral, where it cannot be read as a part of it."""
        factor, integral = product.as_independent(Integral, as_Add=False)
        if integral == 1 or factor.is_Integer or factor.is_Symbol:
            return str(super()._print_Mul(product))
        shown = f"({self._print(factor)})*{self.parenthesize(integral, PRECEDENCE['Mul'], strict=True)}"
        return f"-{self._print(-product)}" if factor.could_extract_minus_sign() else shown
