"""The shapes of integrand that the methods accept. Each test takes microseconds, and saves a trip to a worker."""

from collections.abc import Callable
from functools import lru_cache

import sympy
from sympy import Expr, Mul, Symbol

from lit_symrank.integration.methods.hermite import is_product
from lit_symrank.integration.methods.shapes import (
    CIRCULAR,
    INVERSE,
    all_kernels,
    degree,
    holds,
    is_algebraic,
    is_exponential,
    is_power,
    is_radical,
    is_rational,
    kernels,
)

Shape = Callable[[Expr, Symbol], bool]
_WAVES = (sympy.sin, sympy.cos, sympy.sinh, sympy.cosh)


def both(*shapes: Shape) -> Shape:
    return lambda f, x: all(shape(f, x) for shape in shapes)


def negated(shape: Shape) -> Shape:
    return lambda f, x: not shape(f, x)


def with_function(*kinds: type) -> Shape:
    return lambda f, x: holds(f, x, kinds)


@lru_cache(maxsize=256)
def factor_powers(f: Expr, x: Symbol) -> list[tuple[Expr, Expr]]:
    """The base and exponent of each factor that holds x."""
    factors = (factor for factor in Mul.make_args(f) if factor.has(x))
    return [factor.args if is_power(factor, x) else (factor, sympy.S.One) for factor in factors]


def _only_within(e: Expr, x: Symbol, is_wanted: Callable[[Expr], bool]) -> bool:
    return e != x and (not e.has(x) or is_wanted(e) or all(_only_within(arg, x, is_wanted) for arg in e.args))


def linear_power(f: Expr, x: Symbol) -> bool:
    return all(degree(base, x) == 1 and base == factor_powers(f, x)[0][0] for base, _ in factor_powers(f, x))


def sum_(f: Expr, x: Symbol) -> bool:
    return any(base.is_Add and n == 1 for base, n in factor_powers(f, x)) and len(factor_powers(f, x)) == 1


def composite(f: Expr, x: Symbol) -> bool:
    return not linear_power(f, x)


def polynomial(f: Expr, x: Symbol) -> bool:
    return degree(f, x) is not None


def high_linear_power(f: Expr, x: Symbol) -> bool:
    return polynomial(f, x) and any(base.is_Add and degree(base, x) == 1 and n > 2 for base, n in factor_powers(f, x))


def power_of_x(f: Expr, x: Symbol) -> bool:
    return any(power.base == x for power in f.atoms(sympy.Pow))


def irrational(f: Expr, x: Symbol) -> bool:
    return bool(kernels(f, x))


def transcendental(f: Expr, x: Symbol) -> bool:
    return not is_algebraic(f, x)


def irrational_term(f: Expr, x: Symbol) -> bool:
    return irrational(f, x) and not sum_(f, x)


def radical(f: Expr, x: Symbol) -> bool:
    return any(map(is_radical, all_kernels(f, x)))


def nested_radical(f: Expr, x: Symbol) -> bool:
    return any(is_radical(kernel) and radical(kernel.base, x) for kernel in kernels(f, x))


def quadratic_root(f: Expr, x: Symbol) -> bool:
    return any(is_radical(k) and k.exp.q == 2 and degree(k.base, x) == 2 for k in all_kernels(f, x))


def root_in_sum(f: Expr, x: Symbol) -> bool:
    return any(
        base.is_Add and n.is_Integer and any(map(is_radical, kernels(base, x))) for base, n in factor_powers(f, x)
    )


def radical_product(f: Expr, x: Symbol) -> bool:
    return irrational(f, x) and all(map(is_radical, kernels(f, x))) and is_product(f, x)


def irrational_product(f: Expr, x: Symbol) -> bool:
    return irrational(f, x) and is_product(f, x)


def exponential(f: Expr, x: Symbol) -> bool:
    return any(is_exponential(kernel, x) for kernel in all_kernels(f, x))


def only_exponentials(f: Expr, x: Symbol) -> bool:
    hyperbolic = CIRCULAR[1]
    return _only_within(f, x, lambda e: is_exponential(e, x) or isinstance(e, hyperbolic)) and f.has(x)


def angular(f: Expr, x: Symbol) -> bool:
    return holds(f, x, CIRCULAR)


def only_angles(f: Expr, x: Symbol) -> bool:
    return angular(f, x) and _only_within(f, x, lambda e: isinstance(e, CIRCULAR) and degree(e.args[0], x) == 1)


def _waves(f: Expr, x: Symbol) -> int:
    return sum(int(n) for base, n in factor_powers(f, x) if isinstance(base, _WAVES) and n.is_Integer and n > 0)


def one_wave(f: Expr, x: Symbol) -> bool:
    return _waves(f, x) == 1


def several_waves(f: Expr, x: Symbol) -> bool:
    return _waves(f, x) > 1


def series_product(f: Expr, x: Symbol) -> bool:
    functions = [kernel for kernel in all_kernels(f, x) if not (is_power(kernel, x) or is_exponential(kernel, x))]
    return irrational_term(f, x) and (not functions or (len(functions) == 1 and one_wave(f, x)))


def expandable(f: Expr, x: Symbol) -> bool:
    sums = (base for base, n in factor_powers(f, x) if base.is_Add and n.is_Integer and n > 0)
    return not sum_(f, x) and any(kernels(base, x) for base in sums)


def rational_factor(f: Expr, x: Symbol) -> bool:
    factors = (base for base, n in factor_powers(f, x) if n.is_Integer and base.is_Add)
    return irrational_term(f, x) and any(is_rational(base, x) for base in factors)


def shifted_argument(f: Expr, x: Symbol) -> bool:
    return any(arg.has(x) and arg.has(sympy.Add) and is_rational(arg, x) for k in all_kernels(f, x) for arg in k.args)


def exponential_of_inverse(f: Expr, x: Symbol) -> bool:
    return any(
        k.func is sympy.sinc or (k.func is sympy.exp and holds(k, x, (sympy.log, *INVERSE))) for k in all_kernels(f, x)
    )


def hides_constant(f: Expr, x: Symbol) -> bool:
    return any(
        k.base != x
        if is_power(k, x)
        else isinstance(k, (sympy.log, sympy.atan2, *INVERSE)) and len(all_kernels(k, x)) > 1
        for k in all_kernels(f, x)
    )


def function_in_sum(f: Expr, x: Symbol) -> bool:
    return transcendental(f, x) and any(base.is_Add and irrational(base, x) for base, _ in factor_powers(f, x))


@lru_cache(maxsize=256)
def mixed_denominator(f: Expr, x: Symbol) -> bool:
    """Whether something like x + log(x) divides: no substitution helps then, and no term has an integral alone."""
    sums = (power.base for power in f.atoms(sympy.Pow) if power.exp.is_Integer and power.exp < 0 and power.base.is_Add)
    for base in sums:
        functions = {kernel for kernel in kernels(base, x) if not is_power(kernel, x)}
        if functions and not _only_within(base, x, functions.__contains__):
            return True
    return False
