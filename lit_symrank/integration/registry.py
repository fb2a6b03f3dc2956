"""The integration methods that a portfolio can choose from, and how to add one."""

from collections.abc import Callable
from dataclasses import dataclass

from sympy import Expr, Symbol

from lit_symrank.errors import InputError


def _always(f: Expr, x: Symbol) -> bool:
    return True


@dataclass(frozen=True)
class Method:
    """One way to integrate. It is pickled to a worker process, and its answers are verified by the caller.

    Attributes:
        name: Identifies the method in results, labels and models.
        solve: Gives an antiderivative of `f` in `x`, or None to decline.
        applies: A test of the integrand's shape that takes microseconds. False saves the trip to a worker.
        version: Raise it when the method's answers change, so that stored labels are made again.
    """

    name: str
    solve: Callable[[Expr, Symbol], Expr | None]
    applies: Callable[[Expr, Symbol], bool] = _always
    version: str = "1"

    def __call__(self, f: Expr, x: Symbol) -> Expr | None:
        return self.solve(f, x) if self.applies(f, x) else None


_added: dict[str, Method] = {}


def methods() -> dict[str, Method]:
    """Every method by name, in the fixed order: the users' own, then the built-in ones."""
    # Imported here because the built-in methods are made of this module's Method.
    from lit_symrank.integration.methods import BUILT_IN

    return _added | {method.name: method for method in BUILT_IN if method.name not in _added}


def register(method: Method, *, replace: bool = False) -> Method:
    """Add a method to the portfolio. Taking the name of an existing one needs `replace=True`."""
    if not replace and method.name in methods():
        raise InputError(f"a method named {method.name!r} is already registered; pass replace=True to replace it")
    _added[method.name] = method
    return method


def unregister(name: str) -> None:
    """Remove a method added by `register`, which restores a built-in one that it replaced."""
    if _added.pop(name, None) is None:
        raise InputError(f"no method named {name!r} has been added; added: {', '.join(_added) or 'none'}")
