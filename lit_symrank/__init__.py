"""Learns which symbolic algorithm to try first."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lit_symrank.api.integrate import attempts, integrate
    from lit_symrank.api.prove import prove
    from lit_symrank.api.ranker import Ranker
    from lit_symrank.api.steps import steps

__all__ = ["Ranker", "attempts", "integrate", "prove", "steps"]

# Imported on first use: torch alone costs a second, and `integrate` does not need it.
_HOMES = {
    "Ranker": "lit_symrank.api.ranker",
    "attempts": "lit_symrank.api.integrate",
    "integrate": "lit_symrank.api.integrate",
    "prove": "lit_symrank.api.prove",
    "steps": "lit_symrank.api.steps",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_HOMES[name]), name)
    return value
