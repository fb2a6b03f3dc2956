"""How large an expression may be. Each limit is far above real use; past it we refuse quickly."""

from lit_symrank.errors import ExpressionError

MAX_CHARACTERS = 200_000
MAX_NESTING = 100
MAX_DIGITS = 4_000
MAX_NODES = 20_000
# SymPy expands factorial(n), legendre(n, x) and their like as soon as they are built.
MAX_ORDER = 200

_MAX_BITS = MAX_DIGITS * 10 // 3


def check_power(numerator: int, denominator: int, exponent: int = 1) -> None:
    """Refuse `(numerator / denominator) ** exponent`, before it is computed, if it is too long."""
    if (max(abs(numerator), denominator).bit_length() - 1) * abs(exponent) > _MAX_BITS:
        raise ExpressionError(f"a number has more than {MAX_DIGITS:,} digits")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise ExpressionError(f"the expression is nested more than {MAX_NESTING} deep")
