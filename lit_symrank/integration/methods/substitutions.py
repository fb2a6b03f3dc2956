"""Substitutions suggested by the integrand: a subexpression, a power of x, or an exponential."""

from itertools import product

from sympy import Add, Expr, Mul, Pow, S, Symbol, cot, coth, exp, log, powsimp, sinc, tan, tanh
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from lit_symrank.expr.size import dag_size
from lit_symrank.integration.methods.field import Field
from lit_symrank.integration.methods.hermite import SPARE
from lit_symrank.integration.methods.radicals import as_function_of, inverse_of
from lit_symrank.integration.methods.search import Unsolved, antiderivative, equivalent, new_variable
from lit_symrank.integration.methods.shapes import (
    CIRCULAR,
    all_kernels,
    common_unit,
    degree,
    derivative,
    is_exponential,
    is_rational,
    kernels,
    linear,
    looks_negative,
    multiple,
    peel,
    split_product,
    substitute,
    transform,
)
from lit_symrank.integration.methods.square_roots import normalised

MAX_CANDIDATES = 12


def _candidates(f: Expr, x: Symbol) -> list[Expr]:
    found: list[Expr] = []
    for kernel in all_kernels(f, x):
        found += kernel.args if kernel.is_Pow and kernel.base.has(x) else (kernel, *kernel.args)
        if kernel.is_Pow and kernel.base.has(x) and kernel.exp.has(x):
            found.append(kernel)
    found += [factor.as_base_exp()[0] for factor in Mul.make_args(f)]
    usable = (g for g in dict.fromkeys(found) if isinstance(g, Expr) and g != x and g.has(x))
    # The tangent substitution does better with these, as it knows what 1 + tan**2 is.
    usable = (g for g in usable if not isinstance(g, (tan, cot, tanh, coth)))
    return sorted(usable, key=dag_size, reverse=True)[:MAX_CANDIDATES]


def _essence(kernel: Expr, x: Symbol) -> Expr:
    """What a kernel is made of, so that those that might cancel compare equal."""
    return S.Exp1 if is_exponential(kernel, x) else kernel.base if kernel.is_Pow else kernel


def derivative_divides(f: Expr, x: Symbol) -> Expr:
    """u = g, where the integrand is g' times a function of g."""
    u = new_variable(x)
    for g in _candidates(f, x):
        reduced = in_terms_of(f, x, g)
        if reduced is not None and degree(g, x) == 1:
            return substitute(equivalent(substitute(reduced, {SPARE: u}), u), {u: g})
        if reduced is not None:
            try:
                return substitute(antiderivative(substitute(reduced, {SPARE: u}), u), {u: g})
            except Unsolved:
                continue
    raise Unsolved


def in_terms_of(f: Expr, x: Symbol, g: Expr) -> Expr | None:
    slope = derivative(g, x)
    available = {_essence(kernel, x) for kernel in kernels(slope, x)}
    if slope == 0 or any(_essence(k, x) not in available and not k.has(g) for k in kernels(f, x)):
        return None
    outer = substitute(f, {g: SPARE})
    if any(_essence(kernel, x) not in available for kernel in kernels(outer, x)):
        return None
    if g == f and not g.is_Add and not slope.has(g):
        return None
    quotient = outer / substitute(slope, {g: SPARE})
    if not quotient.has(x):
        return quotient
    if degree(g, x) == 1:
        return None
    quotient = outer / slope
    field = Field(x, quotient, g, SPARE)
    value, varying = field.reduce(field(quotient)), field.varying()
    if not varying:
        fixed, rest = quotient.as_independent(x, as_Add=False)
        top = max(field(g).degree, field(g).denominator.degree)
        found = as_function_of(field, field(rest), field(g)) if top > 1 and not rest.has(SPARE) else None
        return None if found is None else fixed * found
    for power in (0, 1, -1):
        trial = field.reduce(value * field(g) ** power)
        if not any(trial.depends_on(i) for i in (0, *varying)):
            return field.expr(trial) / SPARE**power
    return None


def product_substitution(f: Expr, x: Symbol) -> Expr:
    """u = the product or quotient of a function with x or with another, which the integrand need not show."""
    found, u = [k for k in all_kernels(f, x) if k.is_Function and k.args == (x,)], new_variable(x)
    if len(found) > 2:
        raise Unsolved
    for kernel, partner, n in product(found, (x, *found), (1, -1)):
        if kernel != partner:
            g = kernel * partner**n
            reduced = normalised(substitute(f / derivative(g, x), {kernel: u / partner**n}), x)
            if not reduced.has(x):
                return substitute(antiderivative(reduced, u), {u: g})
    raise Unsolved


def powers_of(e: Expr, x: Symbol) -> list[Expr]:
    if e == x or (e.is_Pow and e.base == x and not e.exp.has(x)):
        return [e.as_base_exp()[1]]
    return [n for arg in e.args for n in powers_of(arg, x)]


def power_substitution(f: Expr, x: Symbol) -> Expr:
    """u = x**n, for the greatest n that leaves whole powers of u; n may be a fraction, negative or symbolic."""
    m, rest = peel(f, x)
    inner = powers_of(rest, x)
    n = common_unit([*inner, m + 1]) if inner else None
    if inner and n is None:
        n = common_unit(inner)
        if n is not None and n.is_Rational and not (n.q > 1 and m.is_Rational):
            n = None
    if n is None or n.has(x):
        raise Unsolved
    enclosed = [k for kernel in kernels(rest, x) for k in powers_of(kernel, x)]
    if looks_negative(n) != bool(enclosed and all(map(looks_negative, enclosed))):
        n = -n
    power = multiple(m + 1, n)
    if n == 1 or not power.is_Integer:
        raise Unsolved
    u = new_variable(x, positive=bool(x.is_positive))

    def forward(e: Expr) -> Expr | None:
        return u ** multiple(e.as_base_exp()[1], n) if e == x or (e.is_Pow and e.base == x) else None

    if any(kernel.is_Pow and kernel.base == x and kernel.exp.has(x) for kernel in all_kernels(f, x)):
        raise Unsolved
    answer = antiderivative(u ** (power - 1) * transform(rest, forward) / n, u)
    return _restore_logarithm(answer, u, x**n, n * log(x) if x.is_Dummy or not n.is_even else None, rest.has(log))


def even_substitution(f: Expr, x: Symbol) -> Expr:
    """u = x**n for nested radicals in x**n, where the power of x that is left becomes one more radical."""
    m, rest = peel(f, x)
    inner, u = powers_of(rest, x), new_variable(x, positive=True)
    n = common_unit(inner) if inner else None
    if n is None or not (n.is_even and n > 0 and m.is_Integer) or ((m + 1) / n).is_Integer:
        raise Unsolved
    g = transform(rest, lambda e: u ** (e.exp / n) if e.is_Pow and e.base == x else None)
    answer = substitute(antiderivative(u ** ((m + 1) / n - 1) * g / n, u), {u: x**n})
    return answer * x ** (m + 1) / (x**n) ** ((m + 1) / n)


def _restore_logarithm(answer: Expr, u: Symbol, value: Expr, logarithm: Expr | None, is_given: bool) -> Expr:
    """Put `value` for u. A log(u) that arose by integration is only fixed up to a constant, so it may be simpler."""
    return substitute(answer, {u: value} if is_given or logarithm is None else {u: value, log(u): logarithm})


def shift(f: Expr, x: Symbol) -> Expr:
    """u = a + b*x, for a high power of it times a polynomial of lower degree."""
    powers = [factor for factor in Mul.make_args(f) if factor.is_Pow and factor.base.is_Add and linear(factor.base, x)]
    for power in (power for power in powers if power.exp.is_Integer):
        rest = split_product(f, [power])[1]
        if (n := degree(rest, x)) and n + 1 < power.exp:
            u, slope = new_variable(x), derivative(power.base, x)
            reduced = u**power.exp * substitute(rest, {x: (u - power.base + slope * x).expand() / slope}) / slope
            return substitute(antiderivative(reduced, u), {u: power.base})
    raise Unsolved


def linear_substitution(f: Expr, x: Symbol) -> Expr:
    """u = the one linear or fractional linear argument of the integrand's functions."""
    arguments = {arg for kernel in all_kernels(f, x) for arg in kernel.args if arg.has(x) and is_rational(arg, x)}
    u = new_variable(x)
    if len(arguments) != 1:
        raise Unsolved
    (argument,) = arguments
    lines = [part for part in argument.atoms(Add) if degree(part, x) == 1]
    for g in (argument, *lines[:1]):
        value = inverse_of(g, x, u) if g.has(Add) else None
        if value is not None:
            reduced = substitute(f, {g: u, x: value}) * derivative(value, u)
            return substitute(antiderivative(normalised(reduced, u), u), {u: g})
    raise Unsolved


def as_exponentials(f: Expr, x: Symbol, kinds: type | tuple[type, ...]) -> Expr:
    """`f` with its circular or hyperbolic functions of x written with exp."""

    def rule(e: Expr) -> Expr | None:
        if not (e.has(x) and issubclass(e.func, kinds) and e.func is not sinc):
            return None
        z = transform(e.args[0], rule)
        if isinstance(e, TrigonometricFunction):
            up, down = exp(S.ImaginaryUnit * z), exp(-S.ImaginaryUnit * z)
            return from_pair(e, (up - down) / (2 * S.ImaginaryUnit), (up + down) / 2)
        return from_pair(e, (exp(z) - exp(-z)) / 2, (exp(z) + exp(-z)) / 2)

    return transform(f, rule)


_PAIR_POWERS = {"sin": (1, 0), "cos": (0, 1), "tan": (1, -1), "cot": (-1, 1), "sec": (0, -1), "csc": (-1, 0)}


def from_pair(e: Expr, sine: Expr, cosine: Expr) -> Expr:
    """A circular or hyperbolic function, given the sine and cosine of its argument."""
    m, n = _PAIR_POWERS[e.func.__name__.removesuffix("h")]
    return Mul(sine**m, cosine**n)


def in_one_exponential(f: Expr, x: Symbol, u: Symbol) -> tuple[Expr, Expr, Expr]:
    """(g, value, rate): `f` is g at u = value, an exponential with value' = rate*value. g may still hold x."""
    found = [k for k in all_kernels(f, x) if is_exponential(k, x) and linear(k.exp, x)]
    if not found:
        raise Unsolved
    exponents = [k.exp * log(k.base) for k in found]
    slopes = [derivative(e, x) for e in exponents]
    rate = common_unit(slopes)
    if rate is None:
        raise Unsolved
    if looks_negative(rate) != all(map(looks_negative, slopes)):
        rate = -rate
    counts = [multiple(slope, rate) for slope in slopes]
    nearest, count = min(zip(found, counts, strict=True), key=lambda pair: abs(pair[1]))
    value = Pow(nearest.base, nearest.exp / count) if nearest.base != S.Exp1 else exp(nearest.exp / count)
    origin = substitute(nearest.exp * log(nearest.base), {x: S.Zero}) / count
    values = {
        k: exp((substitute(e, {x: S.Zero}) - n * origin).expand()) * u**n
        for k, e, n in zip(found, exponents, counts, strict=True)
    }
    return substitute(f, values), value, rate


def exponential_substitution(f: Expr, x: Symbol) -> Expr:
    """u = exp(a + b*x), for functions of exponentials and of hyperbolic functions."""
    # SymPy is much slower on a positive symbol, and only radicals and logarithms gain from it.
    is_plain = all(is_exponential(k, x) or isinstance(k, CIRCULAR) for k in all_kernels(f, x))
    u = new_variable(x, positive=not is_plain and not f.has(S.ImaginaryUnit))
    g, value, rate = in_one_exponential(as_exponentials(f, x, HyperbolicFunction), x, u)
    if g.has(x):
        raise Unsolved
    answer = antiderivative(normalised(g / (u * rate), u), u)
    return _restore_logarithm(answer, u, value, rate * x, g.has(log))


def logarithmic_substitution(f: Expr, x: Symbol) -> Expr:
    """u = exp(a + b*x) where x also stands alone, and becomes a logarithm."""
    u = new_variable(x, positive=True)
    g, value, rate = in_one_exponential(as_exponentials(f, x, HyperbolicFunction), x, u)
    if not g.has(x) or kernels(g, x) or f.has(S.ImaginaryUnit) or not any(k.is_Pow for k in kernels(g, u)):
        raise Unsolved
    origin = substitute(value.exp * log(value.base), {x: S.Zero})
    answer = antiderivative(substitute(g, {x: (log(u) - origin) / rate}) / (u * rate), u)
    return substitute(answer, {u: value, log(u): origin + rate * x})


def exponential_power(f: Expr, x: Symbol) -> Expr:
    """An exponential times a function of sines and cosines, as u**m times a function of u = exp(i*x)."""
    front, rest = split_product(f, [k for k in Mul.make_args(f) if is_exponential(k, x) and linear(k.exp, x)])
    u = new_variable(x)
    g, value, rate = in_one_exponential(as_exponentials(rest, x, CIRCULAR), x, u)
    if front == 1 or g.has(x):
        raise Unsolved
    m = Add(*(derivative(k.exp, x) * log(k.base) for k in Mul.make_args(front))) / rate
    answer = antiderivative(u ** (m - 1) * normalised(g, u), u)
    # Dividing by u**m leaves no power of u that could cross a branch cut as u goes round the circle.
    terms = (powsimp(term / u**m, combine="exp") for term in Add.make_args(answer))
    return front / rate * substitute(Add(*terms), {u: value})
