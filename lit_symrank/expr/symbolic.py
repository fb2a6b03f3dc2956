"""Text to SymPy, and SymPy to any builder, without `sympify`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import sympy
from sympy import Basic, Expr, S

from lit_symrank.errors import ExpressionError
from lit_symrank.expr import limits
from lit_symrank.expr.names import ARITIES, CONSTANTS
from lit_symrank.expr.parser import Builder, Dialect, parse
from lit_symrank.expr.slips import check_names

T = TypeVar("T")
Functions = Mapping[str, Callable[..., Any]]

_STRUCTURAL = """Tuple Lt Le Gt Ge Eq Ne And Or Not Max Min Piecewise Derivative Integral Subs Lambda RootSum exp_polar
    meijerg appellf1 beta lerchphi Li assoc_laguerre assoc_legendre gegenbauer jacobi erfcinv jn yn"""
# These expand or evaluate as soon as their order, the first argument, is a number.
_EAGER = """factorial gamma loggamma polygamma zeta harmonic binomial uppergamma lowergamma expint chebyshevt chebyshevu
    hermite laguerre legendre assoc_laguerre assoc_legendre gegenbauer jacobi beta"""


def _maple_elliptic(function: Callable[..., Expr], *arguments: Expr) -> Expr:
    """Maple takes the amplitude's sine and the modulus; SymPy takes the amplitude and the modulus squared."""
    *rest, modulus = arguments
    if function is sympy.elliptic_pi:
        rest = [rest[-1], *map(sympy.asin, rest[:-1])]
    else:
        rest = [sympy.asin(sine) for sine in rest]
    return function(*rest, modulus**2)


_FUNCTIONS: Functions = {
    name: getattr(sympy, name) for name in (*ARITIES, *_STRUCTURAL.split()) if name in vars(sympy)
} | {
    "dilog": lambda z: sympy.polylog(2, 1 - z),
    "dawson": lambda z: sympy.sqrt(S.Pi) * sympy.exp(-(z**2)) * sympy.erfi(z) / 2,
    "Ssi": lambda z: sympy.Si(z) - S.Pi / 2,
    "round": lambda z: sympy.sign(z) * sympy.floor(abs(z) + S.Half),
    "EllipticK": lambda k: sympy.elliptic_k(k**2),
    "EllipticCK": lambda k: sympy.elliptic_k(1 - k**2),
    "EllipticCE": lambda k: sympy.elliptic_e(1 - k**2),
    "EllipticE": lambda *arguments: _maple_elliptic(sympy.elliptic_e, *arguments),
    "EllipticF": lambda *arguments: _maple_elliptic(sympy.elliptic_f, *arguments),
    "EllipticPi": lambda *arguments: _maple_elliptic(sympy.elliptic_pi, *arguments),
    "AppellF1": sympy.appellf1,
    "Rational": lambda numerator, denominator=S.One: numerator / denominator,
    "Complex": lambda *parts: sum(parts[:-1]) + S.ImaginaryUnit * parts[-1],
}
_CONSTANT_VALUES = {name: getattr(sympy, name) for name in CONSTANTS.values()}
_CONSTANT_NAMES = {value: name for name, value in _CONSTANT_VALUES.items()}


def parse_sympy(
    text: str,
    *,
    dialect: Dialect = "sympy",
    symbols: Mapping[str, Expr] | None = None,
    functions: Functions | None = None,
) -> Expr:
    """Read SymPy or Maple syntax. `symbols` and `functions` give names a meaning, and override the usual ones.

    >>> parse_sympy("arctan(x)^2/ln(Pi*x)")
    atan(x)**2/log(pi*x)
    """
    builder = _SymPyBuilder(symbols or {}, functions or {})
    try:
        expression = parse(text, builder, dialect=dialect, symbols=builder.symbols, functions=builder.functions)
        if dialect == "sympy":
            check_names(text, symbols or ())
        return expression
    except ExpressionError:
        raise
    except Exception as error:  # SymPy's constructors signal a misuse with many kinds of exception
        raise ExpressionError(f"SymPy cannot build {text[:60]!r}: {' '.join(str(error).split())}") from error


class _SymPyBuilder:
    def __init__(self, symbols: Mapping[str, Expr], functions: Functions) -> None:
        self.symbols, self.functions = symbols, functions

    def integer(self, value: int) -> Expr:
        return sympy.Integer(value)

    def decimal(self, text: str) -> Expr:
        return sympy.Float(text)

    def constant(self, name: str) -> Expr:
        return _CONSTANT_VALUES[name]

    def symbol(self, name: str) -> Expr:
        return self.symbols[name] if name in self.symbols else sympy.Symbol(name)

    def add(self, terms: Sequence[Expr]) -> Expr:
        return sympy.Add(*_scalars(terms))

    def multiply(self, factors: Sequence[Expr]) -> Expr:
        _check_product(factors, S.One)
        return sympy.Mul(*_scalars(factors))

    def power(self, base: Expr, exponent: Expr) -> Expr:
        if base is S.Exp1:
            return self.call("exp", [exponent])
        _check_product(_scalars([base, exponent])[:1], exponent)
        return sympy.Pow(base, exponent)

    def call(self, name: str, arguments: Sequence[Expr]) -> Expr:
        if name in self.functions:
            return self.functions[name](*arguments)
        if name == "exp":  # exp(n*log(2)) is evaluated to 2**n
            for term in sympy.Add.make_args(arguments[0]):
                coefficient, rest = term.as_coeff_Mul()
                if isinstance(rest, sympy.log):
                    _check_product(rest.args, coefficient)
        if name in _EAGER.split() and any(a.is_Number and abs(a) > limits.MAX_ORDER for a in arguments[:2]):
            raise ExpressionError(f"{name} is given a number above {limits.MAX_ORDER}")
        return (_FUNCTIONS.get(name) or sympy.Function(name))(*arguments)


def _scalars(operands: Sequence[Basic]) -> Sequence[Expr]:
    for operand in operands:
        if not isinstance(operand, Expr):
            raise ExpressionError(f"{str(operand)[:60]} is a list or a condition, not a number; a decimal point is .")
    return operands


def _check_product(factors: Sequence[Expr], exponent: Expr) -> None:
    """SymPy multiplies out the numbers in a product, or in a power of one, however long the result."""
    if not (exponent.is_Rational or exponent.is_Float):
        return
    bits = S.Zero
    for factor in factors:
        for part in sympy.Mul.make_args(factor) if isinstance(factor, Expr) else ():
            base, power = part.as_base_exp()
            if base.is_Float and base:
                _, _, scale, length = base._mpf_
                bits += abs(scale + length - 1)
            elif base.is_Rational and power.is_Rational:
                bits += (max(abs(base.p), base.q).bit_length() - 1) * abs(power)
    limits.check_power(2, 1, int(bits * exponent))


def rebuild(expression: Basic, builder: Builder[T], depth: int = 0) -> T:
    """Give `builder` the calls that parsing the printed expression would."""
    limits.check_nesting(depth // 3)  # one level of brackets can hold a sum, a product and a power
    if expression.is_Symbol:
        return builder.symbol(str(expression))
    if expression.is_Integer:
        return builder.integer(expression.p)
    if expression.is_Rational:
        reciprocal = builder.power(builder.integer(expression.q), builder.integer(-1))
        return builder.multiply([builder.integer(expression.p), reciprocal])
    if expression.is_Float:
        return builder.multiply([builder.integer(-1 if expression < 0 else 1), builder.decimal(str(abs(expression)))])
    if not expression.args and expression in _CONSTANT_NAMES:
        return builder.constant(_CONSTANT_NAMES[expression])
    # Heaviside carries its value at zero as a second argument, which is not printed.
    parts = [rebuild(part, builder, depth + 1) for part in getattr(expression, "pargs", expression.args)]
    if expression.is_Add:
        return builder.add(parts)
    if expression.is_Mul:
        return builder.multiply(parts)
    if expression.is_Pow:
        return builder.power(*parts)
    return builder.call(type(expression).__name__, parts)
