"""Dividing rows so that no skeleton that is evaluated was trained on."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lit_symrank.graphs import Indices

# A carved part is the skeletons whose hash falls in one tenth of its range, so rows added later move no others.
_TENTHS = {"valid": 0, "test": 1}


class Splits(NamedTuple):
    """Row numbers of each part; how many training rows were left out; whether the data named no parts at all."""

    train: Indices
    valid: Indices
    test: Indices
    leaked: int
    unnamed: bool

    @property
    def usable(self) -> Indices:
        return np.sort(np.concatenate(self[:3]))


def split_rows(skeletons: NDArray[np.uint64], named: pa.ChunkedArray, usable: NDArray[np.bool_]) -> Splits:
    """Use the parts that the data names. Carve a missing validation part, and a test part if no part is named.

    Rows with the same hash in `skeletons` stay together.
    """
    parts = {name: usable & pc.equal(named, name).fill_null(False).to_numpy() for name in _TENTHS}
    train = usable & ~parts["valid"] & ~parts["test"]
    leaked = train & np.isin(skeletons, skeletons[usable & ~train])
    train &= ~leaked
    unnamed = named.null_count == len(named)
    for name in ("valid", "test") if unnamed else () if parts["valid"].any() else ("valid",):
        parts[name] = _carve(skeletons, train, _TENTHS[name])
        train &= ~parts[name]
    valid, test = (np.flatnonzero(rows) for rows in parts.values())
    return Splits(np.flatnonzero(train), valid, test, int(leaked.sum()), unnamed)


def _carve(skeletons: NDArray[np.uint64], available: NDArray[np.bool_], tenth: int) -> NDArray[np.bool_]:
    carved: NDArray[np.bool_] = available & (skeletons % 10 == tenth)
    if not carved.any() and len(distinct := np.unique(skeletons[available])) > 1:
        carved = available & (skeletons == distinct[0])
    return carved
