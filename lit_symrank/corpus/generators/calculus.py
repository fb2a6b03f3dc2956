"""FWD, BWD, IBP and SUB: pairs made by the rules of calculus from random expressions."""

from sympy import Abs, Dummy, Expr, Symbol, ceiling, floor, sign

from lit_symrank.corpus.generators.budget import within_calls
from lit_symrank.corpus.generators.trees import Draw, X
from lit_symrank.integration.finish import finish
from lit_symrank.integration.methods import Reducer, antiderivative
from lit_symrank.integration.methods.shapes import derivative

Pair = tuple[Expr, Expr]
"""An integrand and its integral, not yet verified."""

_U = Symbol("w")
_MOST_CALLS = 300_000


def _by_any_method(f: Expr, x: Symbol) -> Expr:
    # In a new variable, since the search takes an integral that it has seen open for a cycle.
    return antiderivative(f.xreplace({x: _U}), _U).xreplace({_U: x})


def integrated(f: Expr) -> Pair | None:
    """By our own methods, under a limit on work, so that the result is the same on a fast machine and a slow one."""

    def work() -> Expr | None:
        raw = Reducer(_by_any_method)(f, X)
        return None if raw is None else finish(f, raw, X).answer

    answer = within_calls(_MOST_CALLS, work) if f.has(X) else None
    return None if answer is None else (f, answer)


def rate(expr: Expr) -> Expr:
    """The derivative along the real line, where steps are level."""
    if not expr.has(Abs, sign, floor, ceiling):
        return derivative(expr, X)
    signed = expr.replace(Abs, lambda u: u * sign(u))
    steps = {call: Dummy() for call in signed.atoms(sign, floor, ceiling)}
    return derivative(signed.xreplace(steps), X).xreplace({name: call for call, name in steps.items()})


def differentiated(integral: Expr) -> Pair:
    return rate(integral), integral.as_independent(X, as_Add=True)[1]


def forward(draw: Draw) -> Pair | None:
    """Integrate a random expression."""
    f = draw.expression(draw.rng.randint(3, 9))
    # Random trees that can be integrated are mostly polynomials, which teach little.
    return None if f.is_polynomial(X) and draw.chance(0.9) else integrated(f)


def backward(draw: Draw) -> Pair | None:
    """Differentiate a random expression."""
    return differentiated(draw.expression(draw.rng.randint(2, 8)))


def by_parts(draw: Draw) -> Pair | None:
    """For random `u` and `v`, if the integral of `u'v` can be found, that of `uv'` is `uv` less it."""
    u, v = draw.expression(draw.rng.randint(1, 3)), draw.tree(draw.rng.randint(1, 4))
    if draw.chance(0.5):
        u, v = v, u
    known = integrated(rate(u) * v)
    return None if known is None else (u * rate(v), u * v - known[1])


def substitution(draw: Draw) -> Pair | None:
    """For a known pair `(f, F)` and a random `g`, the integral of `f(g) g'` is `F(g)`."""
    seed = draw.expression(draw.rng.randint(1, 4))
    known = integrated(seed) if draw.chance(0.6) else differentiated(seed)
    if known is None:
        return None
    inner = draw.tree(draw.rng.randint(1, 3))
    f, integral = (side.xreplace({X: inner}) for side in known)
    return f * derivative(inner, X), integral
