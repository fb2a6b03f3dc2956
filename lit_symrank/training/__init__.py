"""The LightningModule, its metrics and its command line."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lit_symrank.training.module import RankerModule

__all__ = ["RankerModule"]


def __getattr__(name: str) -> Any:
    """On first use, since `report` reads this package's results and needs no Lightning."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from lit_symrank.training.module import RankerModule

    return RankerModule
