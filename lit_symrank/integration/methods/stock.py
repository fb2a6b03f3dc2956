"""SymPy's own algorithms, one method each."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.util import module_from_spec
from types import ModuleType

from sympy import Expr, Integral, Symbol, integrate
from sympy.functions.elementary.trigonometric import TrigonometricFunction
from sympy.integrals.heurisch import heurisch
from sympy.integrals.rationaltools import ratint
from sympy.integrals.risch import risch_integrate
from sympy.integrals.trigonometry import trigintegrate

from lit_symrank.integration.registry import Method


def _closed(algorithm: Callable[[Expr, Symbol], Expr | None], f: Expr, x: Symbol) -> Expr | None:
    try:
        answer = algorithm(f, x)
    except NotImplementedError:
        return None
    return None if answer is None or answer.has(Integral) else answer


def private_manualintegrate() -> ModuleType:
    """A new copy of SymPy's module, which can be changed without any effect on SymPy."""
    spec = import_module("sympy.integrals.manualintegrate").__spec__  # Its dataclasses look the original up by name.
    assert spec is not None
    assert spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


_private_rules = cache(private_manualintegrate)


def _manual(f: Expr, x: Symbol) -> Expr:
    """`manualintegrate` from a copy of its module, whose caches would otherwise carry one call over to the next."""
    rules = _private_rules()
    for name in ("_integral_cache", "_parts_u_cache"):
        getattr(rules, name, {}).clear()
    return rules.manualintegrate(f, x)


def _polynomial(f: Expr, x: Symbol) -> Expr:
    return f.as_poly(x).integrate().as_expr()


METHODS = (
    Method("sympy_polynomial", _polynomial, lambda f, x: bool(f.is_polynomial(x))),
    Method("sympy_rational", partial(_closed, ratint), lambda f, x: bool(f.is_rational_function(x))),
    Method("sympy_trigonometric", partial(_closed, trigintegrate), lambda f, x: f.has(TrigonometricFunction)),
    Method("sympy_risch", partial(_closed, risch_integrate)),
    Method("sympy_manual", partial(_closed, _manual)),
    Method("sympy_heurisch", partial(_closed, heurisch)),
    Method("sympy_meijerg", partial(_closed, partial(integrate, meijerg=True))),
)
