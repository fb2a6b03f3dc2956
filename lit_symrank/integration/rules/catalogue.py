"""Every move that the search has, and those that may apply to an integral."""

from collections.abc import Iterator
from functools import cache

from sympy import Expr, Symbol

from lit_symrank.integration.methods.applicability import Shape
from lit_symrank.integration.rules import linear, stock_shapes
from lit_symrank.integration.rules.rewrites import REWRITES, rewrite_moves
from lit_symrank.integration.rules.step import Move
from lit_symrank.integration.rules.stock import stock_rules
from lit_symrank.integration.rules.substitution import KINDS, substitution_moves

CHOICES = (
    *(f"sympy_{name}" for name in stock_shapes.CHOSEN),
    *(f"substitution:{kind}" for kind in KINDS),
    *REWRITES,
    *(f"parts:{kind}" for kind in linear.PARTS_KINDS),
)
"""The names of the moves that need ordering."""

_CONSTANT = Move("constant", linear.constant)
_CONSTANT_MULTIPLE = Move("constant_multiple", linear.constant_multiple)
_OF_SUMS = Move("sum", linear.termwise), Move("product_rule", linear.product_rule)


def forced_move(f: Expr, x: Symbol) -> Move | None:
    """The move that makes any other pointless."""
    if not f.has(x):
        return _CONSTANT
    return _CONSTANT_MULTIPLE if f.is_Mul and not all(factor.has(x) for factor in f.args) else None


def certain_moves(f: Expr, x: Symbol) -> Iterator[Move]:
    """Those to try before any choice is made."""
    return iter(_OF_SUMS) if f.is_Add else _stock_moves(stock_shapes.CERTAIN, f, x)


def chosen_moves(f: Expr, x: Symbol) -> list[Move]:
    stock = _stock_moves(stock_shapes.CHOSEN, f, x)
    return [*stock, *substitution_moves(f, x), *rewrite_moves(f, x), *linear.parts_moves(f, x)]


def last_resorts(f: Expr, x: Symbol) -> Iterator[Move]:
    return _stock_moves(_last_resort_shapes(), f, x)


@cache
def _last_resort_shapes() -> dict[str, Shape]:
    """A rule that a later SymPy adds has no shape test, and is tried on any term."""
    known = stock_shapes.CERTAIN | stock_shapes.CHOSEN | stock_shapes.LAST_RESORT
    added: dict[str, Shape] = {name: lambda f, x: not f.is_Add for name in stock_rules().moves if name not in known}
    return added | stock_shapes.LAST_RESORT


def _stock_moves(shapes: dict[str, Shape], f: Expr, x: Symbol) -> Iterator[Move]:
    moves = stock_rules().moves
    return (moves[name] for name, shape in shapes.items() if name in moves and shape(f, x))
