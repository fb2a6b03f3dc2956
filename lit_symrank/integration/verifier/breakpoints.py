"""Finds, in doubles, the points of the real line where a program may stop being analytic.

Nothing is decided here: a spurious point costs time and no more. Between two such points `F' - f` is analytic, so one
precise evaluation speaks for the whole interval; and only at such a point can `F` jump.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from flint import acb
from numpy.typing import NDArray

from lit_symrank.integration.verifier.primitives import NOISE, Doubles, to_double
from lit_symrank.integration.verifier.program import ON_VARIABLE, Program, Step, run_doubles

Reals = NDArray[np.float64]
Indices = NDArray[np.intp]

_ZOOMS = 4
_ZOOM = np.linspace(0, 1, 34)
_MARGIN = 2e-5
"""Of the grid's spacing: how far from a breakpoint is surely beside it, rounding included."""


class Breakpoint(NamedTuple):
    position: float
    margin: float


def edge_values(watched: Sequence[Step], values: dict[int, Doubles]) -> list[Doubles]:
    return [
        edge
        for _, primitive, inputs in watched
        if primitive.edges
        for edge in primitive.edges(*[values[source] for source in inputs])
    ]


class Scanner:
    """Scans one program, for several settings of its parameters at once."""

    def __init__(self, program: Program, constants: Sequence[Sequence[acb]]) -> None:
        self._watched = [step for step in program.varying(program.steps) if step.primitive.edges]
        self._steps = program.varying(program.needed_for(slot for step in self._watched for slot in step.inputs))
        inputs = {slot for step in self._steps + self._watched for slot in step.inputs}
        self._constants = {
            slot: np.array([[to_double(row[slot])] for row in constants])
            for slot in inputs
            if not program.depends[slot] & ON_VARIABLE
        }
        self._count = len(constants)

    def breakpoints(self, most: int) -> list[list[Breakpoint]]:
        """For each setting, sorted. Of a quantity with over `most` zeros: those nearest 0, and a far one."""
        found: list[list[Breakpoint]] = [[] for _ in range(self._count)]
        if not self._watched:
            return found
        grid = _grid(self._decades(), all(step.primitive.double for step in self._steps))
        edges = self._edges(grid[None, :], np.arange(self._count))
        quantity, setting, start, stop = _events(edges)
        chosen = _nearest(quantity * self._count + setting, np.abs(grid[start] + grid[stop] - 0.01), most)
        windows = np.unique(np.stack([setting, start, stop])[:, chosen], axis=1)
        setting, low, high = windows[0], grid[windows[1]], grid[windows[2]]
        margin = (high - low) * _MARGIN
        for _ in range(_ZOOMS):
            if len(setting):
                low, high, window = self._zoom(setting, low, high)
                setting, margin = setting[window], margin[window]
        middle = (low + high) / 2
        for index in np.argsort(middle).tolist():
            points, point = found[setting[index]], Breakpoint(float(middle[index]), float(margin[index]))
            if not points or point.position - points[-1].position > points[-1].margin / 2:
                points.append(point)
        return found

    def _decades(self) -> int:
        """How many powers of ten either side of 1 the constants could put a breakpoint."""
        sizes = np.abs(np.log10(np.abs(np.concatenate([[[1.0]], *self._constants.values()]))))
        return min(int(np.max(sizes[np.isfinite(sizes)])), 40)

    def _edges(self, points: Reals, setting: Indices) -> Doubles:
        """Shape [quantity, window, point]."""
        values = {slot: column[setting] for slot, column in self._constants.items()}
        values[0] = points.astype(np.complex128)
        run_doubles(self._steps, values)
        edges = edge_values(self._watched, values)
        stacked = np.empty((len(edges), len(setting), points.shape[1]), np.complex128)
        for row, edge in zip(stacked, edges, strict=True):
            row[:] = edge
        return stacked

    def _zoom(self, setting: Indices, low: Reals, high: Reals) -> tuple[Reals, Reals, Indices]:
        """Narrower windows round the events in each window, and which window each came from."""
        # A step beyond each end, so that a zero close to the end still shows as a dip.
        step = (high - low) / (len(_ZOOM) - 3)
        points = (low - step)[:, None] + (high - low + 2 * step)[:, None] * _ZOOM
        quantity, window, start, stop = _events(self._edges(points, setting))
        # Rounding noise and fast oscillation have zeros everywhere: those quantities come last, and keep one.
        events = list(zip(*(column.tolist() for column in (quantity, window, start, stop)), strict=True))
        crowding = Counter(event[:2] for event in events)
        most = 3 if len(setting) < 16 * self._count else 1
        kept, taken = dict[tuple[int, int], int](), Counter[int]()
        for which, row, first, last in sorted(events, key=lambda event: crowding[event[:2]]):
            beside = next((at for at in (first, first - 1, first + 1) if (row, at) in kept), None)
            if beside is not None:
                end = max(last, kept.pop((row, beside)))
                kept[row, min(first, beside)] = end
            elif taken[row] < (most if crowding[which, row] <= 3 else 1):
                taken[row] += 1
                kept[row, first] = last
        window, start, stop = np.array([(*at, last) for at, last in kept.items()], np.intp).reshape(-1, 3).T
        return points[window, start], points[window, stop], window


@lru_cache
def _grid(decades: int, fine: bool) -> Reals:
    """Even near the origin, geometric towards 0 and infinity, and on no number that a person would write."""
    spacing, ratio = (0.0617, 1.13) if fine else (0.2713, 1.9)
    inner = np.exp(np.arange(np.log(10.0 ** -(2 + decades)), np.log(spacing), np.log(2.1)))
    outer = np.exp(np.arange(np.log(8 + spacing), np.log(10.0 ** (4 + decades)), np.log(ratio)))
    half = np.concatenate([inner, np.arange(1.4 * spacing, 8, spacing), outer])
    return np.concatenate([-1.00731 * half[::-1], half])


def _events(edges: Doubles) -> tuple[Indices, Indices, Indices, Indices]:
    """Quantity, window, first and last point of each change of sign, and of each dip that may touch zero."""
    size, real, imag = np.abs(edges), edges.real, edges.imag
    noise = NOISE * size
    crossed = np.zeros(size[..., 1:].shape, bool)
    for part in (real, imag) if imag.any() else (real,):
        above, below = part > noise, part < -noise
        crossed |= (above[..., 1:] & below[..., :-1]) | (below[..., 1:] & above[..., :-1])
    left, middle, right = size[..., :-2], size[..., 1:-1], size[..., 2:]
    dipped = (middle < left) & (middle <= right) & (middle < 0.7 * np.maximum(left, right))
    dipped &= ~(crossed[..., 1:] | crossed[..., :-1])
    events = crossed.astype(np.int8)
    events[..., :-1] += 2 * dipped.view(np.int8)
    quantity, window, start = np.nonzero(events)
    stop = start + events[quantity, window, start]
    # Near a multiple zero a quantity rounds to exactly 0 for a while: the event is the whole stretch.
    for index in np.flatnonzero(size[quantity, window, stop] == 0).tolist():
        stop[index] += np.argmax(size[quantity[index], window[index], stop[index] :] != 0)
    return quantity, window, start, stop


def _nearest(group: Indices, distance: Reals, most: int) -> Indices:
    """From each group, the `most` nearest, and one three times as far down the list."""
    order = np.lexsort((distance, group))
    rank = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return np.compress((rank < most) | (rank == 3 * most), order)
