"""A cheap tidy-up of an antiderivative, kept only where it is smaller."""

from sympy import Expr, Symbol


def tidy(answer: Expr, x: Symbol) -> Expr:
    """An antiderivative of the same function that is no larger. It may differ by a constant."""
    return answer.as_independent(x, as_Add=True)[1]
