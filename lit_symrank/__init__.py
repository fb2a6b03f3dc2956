"""Learns which symbolic algorithm to try first."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lit_symrank.api.integrate import attempts, integrate
    from lit_symrank.api.ranker import Ranker

__all__ = ["Ranker", "attempts", "integrate"]

# Imported on first use: torch alone costs a second, and `integrate` does not need it.
_HOMES = {
    "Ranker": "lit_symrank.api.ranker",
    "attempts": "lit_symrank.api.integrate",
    "integrate": "lit_symrank.api.integrate",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
