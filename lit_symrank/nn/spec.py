"""Everything about a model except its weights, as plain data."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from lit_symrank.errors import InputError
from lit_symrank.expr.tokens import VOCABULARY

Framing = Literal["classification", "regression", "ranking"]

_MAXIMA = {"hidden_channels": 4096, "num_layers": 64, "num_heads": 256, "feedforward_channels": 16384, "members": 64}


@dataclass(frozen=True)
class Architecture:
    """The options that fix a network's shape and meaning. `RankerModule` documents each."""

    encoder: str
    framing: Framing
    hidden_channels: int
    num_layers: int
    num_heads: int
    feedforward_channels: int
    algebra: bool = False
    members: int = 1

    def __post_init__(self) -> None:
        if self.framing not in get_args(Framing):
            raise InputError(f"framing is {self.framing!r}, not one of {', '.join(get_args(Framing))}")
        for name, maximum in _MAXIMA.items():
            value = getattr(self, name)
            if not (isinstance(value, int) and 1 <= value <= maximum):
                raise InputError(f"{name} is {value!r}, not a whole number from 1 to {maximum}")


@dataclass(frozen=True)
class ModelSpec:
    """A model file's description.

    Attributes:
        methods: The candidates, in the order of the head's outputs.
        threshold: Stage one passes a method whose predicted chance of working is at least this.
        fixed_order: The best single order on the training rows, the baseline that the model has to beat.
        vocabulary: The token of each row of the embedding table.
        trained_tokens: Those that occurred in training.
        provenance: What it was trained on, and with what.
        timed: Whether it also predicts how long each method runs.
    """

    architecture: Architecture
    methods: list[str]
    threshold: float
    fixed_order: list[str]
    vocabulary: list[str] = field(default_factory=lambda: list(VOCABULARY))
    trained_tokens: list[str] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)
    timed: bool = False

    def __post_init__(self) -> None:
        names = self.methods
        if not names or not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
            raise InputError("a model needs at least one method, and a distinct name for each")
        if sorted(self.fixed_order) != sorted(names):
            raise InputError("fixed_order is not an ordering of the methods")
        if not 0 < self.threshold < 1:
            raise InputError(f"threshold is {self.threshold}, not between 0 and 1")


@dataclass(frozen=True)
class SymbolSpec:
    """The description of a model that advises a prover."""

    architecture: Architecture
    advice: Literal["weights", "precedence"]
    provenance: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.advice not in ("weights", "precedence"):
            raise InputError(f"advice is {self.advice!r}, not weights or precedence")
