"""FriCAS, Maxima and Giac as methods, for those that are on the PATH."""

from collections.abc import Iterable

from lit_symrank.errors import InputError
from lit_symrank.integration.engines.dialects import FRICAS, GIAC, MAXIMA
from lit_symrank.integration.engines.engine import Engine

__all__ = ["ENGINES", "Engine", "select_engines"]

ENGINES = {engine.name: engine for engine in map(Engine, (GIAC, FRICAS, MAXIMA))}
"""In the fixed order."""


def select_engines(names: str | Iterable[str] | None) -> list[Engine]:
    """The engines with these names; for `"auto"`, those that are installed."""
    if names == "auto":
        return [engine for engine in ENGINES.values() if engine.installed]
    if not isinstance(names, Iterable | None):
        raise InputError(f"engines must be 'auto' or a list of names, such as () or ['giac']; got {names!r}")
    wanted = [str(name).lower() for name in ([names] if isinstance(names, str) else names or ())]
    for name in wanted:
        if name not in ENGINES:
            raise InputError(f"unknown engine {name!r}; the engines are {', '.join(ENGINES)}")
        if not ENGINES[name].installed:
            raise InputError(f"the engine {name} is not on the PATH")
    return [engine for name, engine in ENGINES.items() if name in wanted]
