"""Quick structural tests and small formulas that the methods share."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from math import gcd, lcm

from sympy import Add, Basic, Expr, I, Mul, Pow, Rational, S, Symbol, atan, atanh, exp, factor_terms, log, polylog
from sympy.functions.elementary.hyperbolic import HyperbolicFunction, InverseHyperbolicFunction
from sympy.functions.elementary.trigonometric import InverseTrigonometricFunction, TrigonometricFunction

from lit_symrank.expr.size import dag_size

CIRCULAR = (TrigonometricFunction, HyperbolicFunction)
INVERSE = (InverseTrigonometricFunction, InverseHyperbolicFunction)


@lru_cache(maxsize=4096)
def kernels(e: Basic, x: Symbol) -> tuple[Expr, ...]:
    """The outermost parts of `e` that are not rational in x: its functions, radicals and exponentials."""
    if e.is_Atom or not e.has(x):
        return ()
    if e.is_Add or e.is_Mul or (e.is_Pow and e.exp.is_Integer):
        return tuple(dict.fromkeys(kernel for arg in e.args for kernel in kernels(arg, x)))
    return (e,)


@lru_cache(maxsize=4096)
def all_kernels(e: Basic, x: Symbol) -> tuple[Expr, ...]:
    """The kernels at every depth, outermost first."""
    outer = kernels(e, x)
    inner = (found for kernel in outer for arg in kernel.args for found in all_kernels(arg, x))
    return tuple(dict.fromkeys((*outer, *inner)))


def holds(f: Expr, x: Symbol, kinds: type | tuple[type, ...]) -> bool:
    """Whether a function of these kinds is applied to x anywhere in `f`."""
    return any(isinstance(kernel, kinds) for kernel in all_kernels(f, x))


def is_rational(e: Expr, x: Symbol) -> bool:
    return not kernels(e, x)


def is_power(e: Expr, x: Symbol) -> bool:
    """Whether `e` has a fixed exponent."""
    return bool(e.is_Pow and not e.exp.has(x))


def is_radical(e: Expr) -> bool:
    return bool(e.is_Pow and e.exp.is_Rational and not e.exp.is_Integer)


def is_exponential(e: Expr, x: Symbol) -> bool:
    return isinstance(e, exp) or bool(e.is_Pow and not e.base.has(x))


def is_algebraic(e: Expr, x: Symbol) -> bool:
    return all(is_power(kernel, x) for kernel in all_kernels(e, x))


def degree(e: Expr, x: Symbol) -> int | None:
    """The degree of a polynomial as it is written; None for anything else."""
    if e == x or not e.has(x):
        return int(e == x)
    if e.is_Pow and e.exp.is_Integer and e.exp > 0:
        inner = degree(e.base, x)
        return inner and inner * int(e.exp)
    if not (e.is_Add or e.is_Mul):
        return None
    degrees = [d for arg in e.args if (d := degree(arg, x)) is not None]
    return None if len(degrees) < len(e.args) else (max if e.is_Add else sum)(degrees)


def monomial_degree(e: Expr, x: Symbol) -> Expr | None:
    """m, if `e` is x**m times something constant on each side of zero."""
    if e == x or not e.has(x):
        return S.One if e == x else S.Zero
    if is_power(e, x):
        inner = monomial_degree(e.base, x)
        return None if inner is None else inner * e.exp
    powers = [monomial_degree(arg, x) for arg in e.args] if e.is_Mul else [None]
    return None if None in powers else Add(*powers)


def peel(e: Expr, x: Symbol) -> tuple[Expr, Expr]:
    """(m, rest) with `e == x**m * rest`, where sums in `rest` start at the power zero if they can."""
    if e == x or (e.is_Pow and e.base == x and not e.exp.has(x)):
        return e.as_base_exp()[1], S.One
    if e.is_Mul and e.has(x):
        parts = [peel(arg, x) for arg in e.args]
        return Add(*(m for m, _ in parts)), Mul(*(rest for _, rest in parts))
    if e.is_Add and e.has(x):
        parts = [peel(arg, x) for arg in e.args]
        powers = [m for m, _ in parts]
        low = S.Zero if S.Zero in powers else min(powers, key=lambda m: m.as_coeff_Add()[0])
        return low, e if low == 0 else Add(*(x ** (m - low) * rest for m, rest in parts))
    if e.is_Pow and e.exp.is_Integer:
        m, rest = peel(e.base, x)
        return m * e.exp, rest**e.exp
    return S.Zero, e


def linear(e: Expr, x: Symbol) -> tuple[Expr, Expr] | None:
    """(a, b) if `e` is a + b*x."""
    if degree(e, x) != 1:
        return None
    slope = derivative(e, x)
    return (e.xreplace({x: S.Zero}), slope) if slope != 0 else None


@lru_cache(maxsize=4096)
def derivative(e: Expr, x: Symbol) -> Expr:
    """Like `diff`, without its checks, which cost more than the differentiation."""
    if e == x or not e.has(x):
        return S.One if e == x else S.Zero
    if e.is_Add:
        return Add(*(derivative(arg, x) for arg in e.args))
    if e.is_Mul:
        args = e.args
        return Add(*(Mul(*args[:i], derivative(a, x), *args[i + 1 :]) for i, a in enumerate(args) if a.has(x)))
    if is_power(e, x):
        return Mul(e.exp, e.base ** (e.exp - 1), derivative(e.base, x))
    if isinstance(e, (exp, *CIRCULAR, *INVERSE)) and len(e.args) == 1:
        return e.fdiff() * derivative(e.args[0], x)
    if isinstance(e, polylog) and not e.args[0].has(x):
        return polylogarithm(e.args[0] - 1, e.args[1]) * derivative(e.args[1], x) / e.args[1]
    return e.diff(x) if isinstance(e, Expr) else S.Zero


def polylogarithm(order: Expr | int, z: Expr) -> Expr:
    """`polylog`, which would otherwise spend tens of milliseconds asking whether z is 1."""
    if order == 0:
        return z / (1 - z)
    return -log(1 - z) if order == 1 else polylog(order, z, evaluate=False)


def transform(e: Expr, rule: Callable[[Expr], Expr | None]) -> Expr:
    """Replace the outermost parts of `e` for which `rule` gives something."""
    done: dict[Expr, Expr] = {}

    def visit(part: Expr) -> Expr:
        if part not in done:
            new = rule(part)
            if new is None:
                args = tuple(map(visit, part.args))
                new = part if args == part.args else (polylogarithm if part.func is polylog else part.func)(*args)
            done[part] = new
        return done[part]

    return visit(e)


def substitute(e: Expr, values: Mapping[Expr, Expr]) -> Expr:
    return transform(e, values.get)


def common_unit(values: list[Expr]) -> Expr | None:
    """The greatest value of which all are whole multiples, with the sign of the first; None if there is none."""
    ratios = [multiple(value, values[0]) for value in values]
    if not all(ratio.is_Rational for ratio in ratios):
        return None
    return values[0] * Rational(gcd(*(ratio.p for ratio in ratios)), lcm(*(ratio.q for ratio in ratios)))


def multiple(value: Expr, unit: Expr) -> Expr:
    ratio = value / unit
    return ratio if ratio.is_Rational else factor_terms(ratio)


def split_product(f: Expr, wanted: list[Expr]) -> tuple[Expr, Expr]:
    """The product of some factors of `f`, and that of the others."""
    return Mul(*wanted), Mul(*(factor for factor in Mul.make_args(f) if factor not in wanted))


def smallest(*forms: Expr) -> Expr:
    return min(forms, key=dag_size)


def looks_negative(e: Expr) -> bool:
    """The sign of a number; of anything else, the sign that it is written with. It picks between equivalent forms."""
    if e.is_Rational:
        return bool(e.p < 0)
    if e.is_number:
        return complex(e).real < 0
    if e.is_Mul:
        return sum(map(looks_negative, e.args)) % 2 == 1
    if e.is_Pow:
        return bool(e.exp.is_odd) and looks_negative(e.base)
    return bool(e.is_Add and (e.is_negative or (not e.is_positive and e.could_extract_minus_sign())))


def any_root(e: Expr, n: int = 2) -> Expr:
    """A simple r with `r**n == e`. It need not be the principal root, so use it where any root will do."""
    if looks_negative(e) and (n % 2 or (n == 2 and e.as_coeff_Mul()[0] < 0)):
        positive = any_root(-e, n) if not looks_negative(-e) else Pow(-e, Rational(1, n))
        return -positive if n % 2 else I * positive
    outside, inside = [], []
    content, e = e.as_content_primitive()
    for factor in Mul.make_args(e):
        base, power = factor.as_base_exp()
        whole = int(power / n) if power.is_Integer and not base.is_number else 0
        outside.append(base**whole)
        inside.append(base ** (power - n * whole))
    rest, power = Mul(*inside), Rational(1, n)
    if rest.as_numer_denom()[0] == 1:
        rest, content, power = 1 / rest, 1 / content, -power
    return Mul(*outside) * Pow(content, power) * Pow(rest, power)


def arctangent(t: Expr, k: Expr) -> Expr:
    """The integral of 1/(1 + k*t**2) in t."""
    function, root = (atanh, any_root(-k)) if looks_negative(k) else (atan, any_root(k))
    return function(root * t) / root
