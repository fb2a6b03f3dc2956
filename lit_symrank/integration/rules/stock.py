"""SymPy's rules as moves of our search, from a private copy of `manualintegrate` whose recursion is ours."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from types import GeneratorType, ModuleType
from typing import Any

import sympy
from sympy import Add, Eq, Expr, Ne, Piecewise, S, Symbol

from lit_symrank.errors import InputError
from lit_symrank.integration.methods.search import Unsolved, scaled
from lit_symrank.integration.methods.shapes import derivative, substitute, transform
from lit_symrank.integration.methods.stock import private_manualintegrate
from lit_symrank.integration.rules.step import Move, Solver, Step

# Ours stand in for the first three, and the others only group the rules or give up.
_NOT_MOVES = {"constant", "add", "mul", "trig_powers_products", "fallback"}
_NEEDED = ("Rule", "DontKnowRule", "IntegralInfo", "integral_steps", "power_rule")
_STEP_NAMES = {"distribute_expand": "expand", "rewrites": "rewrite"}

_solver: ContextVar[tuple[Solver, Symbol]] = ContextVar("solver")


class UnsupportedSymPyError(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the rules of SymPy {sympy.__version__} cannot be driven: {cause}; install SymPy 1.14")


class StockRules:
    """The rules that this version of SymPy has, by name."""

    def __init__(self, module: ModuleType) -> None:
        if missing := [name for name in _NEEDED if not hasattr(module, name)]:
            raise UnsupportedSymPyError(f"its manualintegrate has no {', '.join(missing)}")
        self._module = module
        self.moves: dict[str, Move] = {}
        for attribute, function in vars(module).items():
            name = attribute.removesuffix("_rule")
            is_rule = attribute.endswith(("_rule", "_substitution")) and inspect.isfunction(function)
            if is_rule and not attribute.startswith("_") and name not in _NOT_MOVES:
                try:
                    inspect.signature(function).bind(None)
                except TypeError:
                    raise UnsupportedSymPyError(f"{attribute} takes more than an integral") from None
                self.moves[name] = Move(f"sympy_{name}", partial(self._apply, name, function))

        class Solved(module.Rule):  # type: ignore[misc, name-defined]
            """One of our steps, where a rule of SymPy's expects one of its own."""

            def __init__(self, integrand: Expr, variable: Symbol, step: Step) -> None:
                self.integrand, self.variable, self.step = integrand, variable, step

            def eval(self) -> Expr:
                return substitute(self.step.answer, {self.step.variable: self.variable})

            def contains_dont_know(self) -> bool:
                return False

        self._solved = Solved
        module.integral_steps = self._recurse  # type: ignore[attr-defined]

    def _recurse(self, integrand: Expr, symbol: Symbol, **options: Any) -> Any:
        solver, x = _solver.get()
        variable = x if symbol == x else solver.next_variable(x)
        try:
            return self._solved(integrand, symbol, solver.solve(substitute(integrand, {symbol: variable}), variable))
        except Unsolved:
            return self._module.DontKnowRule(integrand, symbol)

    def _apply(self, name: str, function: Callable[[Any], Any], solver: Solver, f: Expr, x: Symbol) -> Step:
        token = _solver.set((solver, x))
        getattr(self._module, "_parts_u_cache", {}).clear()
        try:
            # One rule compares symbols by identity.
            rule = function(self._module.IntegralInfo(f, next((arg for arg in f.args if arg == x), x)))
            rule = self._driven(rule) if isinstance(rule, GeneratorType) else rule
            if rule is None or rule.contains_dont_know():
                raise Unsolved
            step = self._converted(rule, _STEP_NAMES.get(name, name), solver, f, x)
            if step.answer.has(sympy.I) and not f.has(sympy.I):
                raise Unsolved  # As for sqrt(a**2 - x**2), where a substitution gives the real form.
            return step
        finally:
            _solver.reset(token)

    def _driven(self, rule: "GeneratorType[Any, Any, Any]") -> Any:
        """From SymPy 1.15, a rule yields the integrals that it needs."""
        reply = None
        while True:
            try:
                request = rule.send(reply)
            except StopIteration as stop:
                return stop.value
            match type(request).__name__:
                case "IntegralInfo":
                    reply = self._recurse(*request)
                case "PartsUCheck":  # Our search has its own limits.
                    reply = True
                case "BranchQuery":
                    reply = False
                case other:
                    raise UnsupportedSymPyError(f"{rule.__name__} asks for a {other}")

    def _converted(self, rule: Any, name: str, solver: Solver, f: Expr, x: Symbol) -> Step:
        """Our step for one of SymPy's. The integrand comes from above, as SymPy's own record of it is often loose."""

        def below(substep: Any, integrand: Expr, variable: Symbol = x) -> Step:
            return self._converted(substep, "", solver, integrand, variable)

        # SymPy's dummies become the variable that the search would have chosen.
        own = partial(substitute, values={rule.variable: x})
        kind = type(rule).__name__
        match kind:
            case "Solved" if rule.step.variable == x and rule.step.integrand == f:
                return rule.step  # type: ignore[no-any-return]
            case "Solved" if rule.step.variable == x:
                return Step(name or "rewrite", f, x, rule.step.answer, (rule.step,))
            case "AlternativeRule":
                return self._converted(rule.alternatives[0], name, solver, f, x)
            case "PiecewiseRule" if (usual := _generic_branch(rule.subfunctions)) is not None:
                return self._converted(usual, name, solver, f, x)
            case "RewriteRule" | "CompleteSquareRule":
                step = below(rule.substep, own(rule.rewritten))
                return Step(
                    "complete_square" if kind != "RewriteRule" else name or "rewrite", f, x, step.answer, (step,)
                )
            case "ConstantTimesRule":
                step = below(rule.substep, _renamed(rule.other, f, x))
                return Step("constant_multiple", f, x, scaled(rule.constant, step.answer), (step,), rule.constant)
            case "AddRule":
                steps = tuple(below(each, self._integrand(each, f, x)) for each in rule.substeps)
                return Step("sum", f, x, Add(*(step.answer for step in steps)), steps)
            case "URule":
                u, g = solver.next_variable(x), _renamed(rule.u_func, f, x)
                step = below(rule.substep, _renamed(rule.substep.integrand, g, u), u)
                return Step("substitution", f, x, substitute(step.answer, {u: g}), (step,), expression=g)
            case "PartsRule":
                v, u = below(rule.v_step, rule.dv), rule.u
                step = below(rule.second_step, v.answer * derivative(u, x))
                return Step("parts", f, x, u * v.answer - step.answer, (step,), S.NegativeOne, u * v.answer, u, v)
        return Step(_snake_case(kind), f, x, _renamed(_generic(rule.eval()), f, x))

    def _integrand(self, term: Any, whole: Expr, x: Symbol) -> Expr:
        integrand = _renamed(term.integrand, whole, x)
        return derivative(_renamed(_generic(term.eval()), whole, x), x) if integrand == whole else integrand


def _renamed(e: Expr, known: Expr, x: Symbol) -> Expr:
    """`e` with x for the dummy that one of SymPy's rules made up, if it holds one."""
    made_up = e.atoms(sympy.Dummy)
    return substitute(e, dict.fromkeys(made_up - known.free_symbols, x)) if made_up else e


def _generic_branch(branches: Any) -> Any:
    """The branch that holds for all but special values of the parameters, if there is one."""
    for branch, condition in branches:
        relations = sympy.sympify(condition, strict=True)
        usual = relations.xreplace({each: S(isinstance(each, Ne)) for each in relations.atoms(Eq, Ne)})
        if usual is not S.false:
            return branch if usual is S.true else None
    return None


def _generic(answer: Expr) -> Expr:
    def usual(part: Expr) -> Expr | None:
        if not isinstance(part, Piecewise):
            return None
        # A lone branch is a trigonometric substitution's. The verifier decides whether its restriction is needed.
        branch = part.args[0].expr if len(part.args) == 1 else _generic_branch(part.args)
        return None if branch is None else _generic(branch)

    return transform(answer, usual)


@lru_cache
def _snake_case(kind: str) -> str:
    return "".join(f"_{c.lower()}" if c.isupper() else c for c in kind.removesuffix("Rule")).lstrip("_")


@cache
def stock_rules() -> StockRules:
    return StockRules(private_manualintegrate())
