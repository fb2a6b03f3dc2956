"""How SymPy expressions, and users' functions, travel to and from a worker."""

import io
from typing import Any

import cloudpickle
from sympy import Add, Function, Mul, Pow
from sympy.core.function import UndefinedFunction


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    as_is = False

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, UndefinedFunction):
            return NotImplemented  # SymPy's own way keeps `Function("f")` equal to the original.
        if self.as_is and (type(value) in (Add, Mul, Pow) or type(value).__new__ is Function.__new__):
            return _unevaluated, (type(value), value.args)
        return super().reducer_override(value)


def _unevaluated(kind: type, args: tuple[Any, ...]) -> Any:
    return kind(*args, evaluate=False)


def dumps(value: Any, *, as_is: bool = False) -> bytes:
    """Pickle, including functions and classes that were defined in a script or a notebook.

    SymPy evaluates an expression again as it is unpickled, which can take any time. `as_is` prevents that.
    """
    buffer = io.BytesIO()
    pickler = _Pickler(buffer)
    pickler.as_is = as_is
    pickler.dump(value)
    return buffer.getvalue()
