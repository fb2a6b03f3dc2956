"""The recursion by which a method hands a reduced integral back, with its memo and limits."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field

from sympy import Add, Dummy, Expr, Integral, Limit, Mul, Product, S, Sum, Symbol

from lit_symrank.expr.size import dag_size
from lit_symrank.integration.registry import Method

MAX_DEPTH = 14
MAX_EFFORT = 500
# One unit of effort is a sub-integral of this many nodes, or a millisecond or two.
NODES_PER_EFFORT = 20

# These bind variables of their own, which a substitution would have to avoid.
_BINDING = (Integral, Sum, Product, Limit)

Step = Callable[[Expr, Symbol], Expr]


class Unsolved(Exception):
    """Raised by a step that cannot go on, and by `antiderivative` when no step can."""


class Hopeless(Unsolved):
    """Raised by a step whose reduced integral was as good as the original, so that no other step is tried."""


class _Exhausted(Exception):
    """The search has spent all its effort. Unlike Unsolved, no step recovers from it."""


@dataclass(frozen=True)
class Reducer:
    """The `solve` of a Method whose step may call `antiderivative` and raise `Unsolved`."""

    step: Step

    def __call__(self, f: Expr, x: Symbol) -> Expr | None:
        if f.has(*_BINDING):
            return None
        constant, g = split_constant(f, x)
        token = _search.set(_Search(memo={(g, x): None}))
        try:
            answer = constant * self.step(g, x)
        except (Unsolved, _Exhausted, ZeroDivisionError):
            return None
        finally:
            _search.reset(token)
        return None if answer.has(S.NaN, S.ComplexInfinity) else answer


def _built_in() -> Sequence[Method]:
    # Imported here because the methods are built on this module.
    from lit_symrank.integration.methods import REDUCERS

    return REDUCERS


@dataclass
class _Search:
    # None marks an integral that failed or is still open, which is also what stops a cycle.
    memo: dict[tuple[Expr, Symbol], Expr | None] = field(default_factory=dict)
    depth: int = 0
    effort: float = 0

    def solve(self, f: Expr, x: Symbol) -> Expr | None:
        if (f, x) in self.memo or self.depth >= MAX_DEPTH:
            return self.memo.get((f, x))
        spend(1 + dag_size(f) / NODES_PER_EFFORT)
        self.memo[f, x] = None
        self.depth += 1
        try:
            self.memo[f, x] = self._first_answer(f, x)
        finally:
            self.depth -= 1
        return self.memo[f, x]

    def _first_answer(self, f: Expr, x: Symbol) -> Expr | None:
        for method in _built_in():
            if isinstance(method.solve, Reducer) and method.applies(f, x):
                try:
                    answer = method.solve.step(f, x)
                except Hopeless:
                    return None
                except (Unsolved, ZeroDivisionError):
                    continue
                if not answer.has(S.NaN, S.ComplexInfinity):
                    return answer
        return None


_search: ContextVar[_Search] = ContextVar("search")


def spend(effort: float) -> None:
    """Count work against the search's limit. Counting, unlike a clock, gives the same answer on every machine."""
    if (search := _search.get(None)) is not None:
        search.effort += effort
        if search.effort > MAX_EFFORT:
            raise _Exhausted


def equivalent(f: Expr, x: Symbol) -> Expr:
    """`antiderivative`, for an integral that no method could find harder than the one it came from."""
    try:
        return antiderivative(f, x)
    except Unsolved:
        raise Hopeless from None


def split_constant(f: Expr, x: Symbol) -> tuple[Expr, Expr]:
    """The factors of `f` without x, and those with it."""
    factors = Mul.make_args(f)
    constant = [factor for factor in factors if not factor.has(x)]
    if not constant:
        return S.One, f
    return Mul(*constant), Mul(*(factor for factor in factors if factor not in constant))


def scaled(constant: Expr, e: Expr) -> Expr:
    """`constant * e`, term by term, so that like terms from different integrals meet."""
    return e if constant is S.One else Add(*(constant * term for term in Add.make_args(e)))


def antiderivative(f: Expr, x: Symbol) -> Expr:
    """Integrate a reduced integrand by the first built-in method that can. Call it from a Reducer's step.

    Raises:
        Unsolved: If none can.
    """
    constant, g = split_constant(f, x)
    answer = x if g is S.One else _search.get().solve(g, x)
    if answer is None:
        raise Unsolved
    return scaled(constant, answer)


def first(*attempts: Callable[[], Expr]) -> Expr:
    """The result of the first attempt that does not give up."""
    for attempt in attempts:
        try:
            return attempt()
        except (Unsolved, ZeroDivisionError):
            continue
    raise Unsolved


_VARIABLES = {positive: [Dummy(name, positive=positive or None) for name in "uv"] for positive in (False, True)}


def new_variable(x: Symbol, *, positive: bool = False) -> Symbol:
    """The variable for a substitution. Few are used, so that the memo knows an integral when it comes again."""
    u, v = _VARIABLES[positive]
    return v if x == u else u
