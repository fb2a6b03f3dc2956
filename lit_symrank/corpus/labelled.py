"""The shards that `label` writes and `fit` reads: one record for each attempt of a method on an integrand."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lit_symrank.corpus.rows import SPLIT_NAMES, LabelledRows, Objective, Row
from lit_symrank.corpus.shards import ShardFormat

LABELS = ShardFormat(
    "labels",
    version=1,
    schema=pa.schema(
        {
            "problem": pa.string(),  # A digest of the integrand, variable and assumptions, as they were given.
            "row": pa.int64(),
            "integrand": pa.string(),
            "variable": pa.string(),
            "assumptions": pa.string(),
            "source": pa.string(),
            "split": pa.string(),
            "method": pa.string(),
            "method_version": pa.string(),
            "status": pa.string(),
            "size": pa.int32(),
            "seconds": pa.float32(),
            "checking_seconds": pa.float32(),
            "detail": pa.string(),
            "limit_seconds": pa.float64(),
            "limit_megabytes": pa.int32(),
            "software": pa.string(),
            "labelled_at": pa.float64(),
        }
    ),
)
_SHORTEST = 1e-6
"""Seconds. A cost must be positive, for ratios."""


def codes(column: pa.ChunkedArray) -> tuple[NDArray[np.int64], list[str]]:
    """Each value's number, and the values by number."""
    values = pc.unique(column)
    return pc.index_in(column, values).to_numpy().astype(np.int64), values.to_pylist()


def read_attempts(paths: Sequence[Path], columns: Sequence[str] | None = None) -> pa.Table:
    """The latest record of each method on each integrand."""
    needed = columns and list(dict.fromkeys([*columns, "problem", "method", "labelled_at"]))
    table = LABELS.read(paths, needed).sort_by([("labelled_at", "descending")])
    (problem, _), (method, methods) = codes(table["problem"]), codes(table["method"])
    return table.take(np.unique(problem * len(methods) + method, return_index=True)[1])


def latest_of_each(attempts: pa.Table) -> pa.Table:
    """Each integrand's latest record, in the order in which the integrands first appear."""
    problem, _ = codes(attempts["problem"])
    order = np.lexsort((-attempts["labelled_at"].to_numpy(), problem))
    return attempts.take(order[np.unique(problem[order], return_index=True)[1]])


def read_labelled(paths: Sequence[Path], objective: Objective) -> LabelledRows:
    """One row for each integrand in these shards, which must be read together. A method never run on it is unknown."""
    described = ["row", "integrand", "variable", "source", "split"]
    table = read_attempts(paths, [*described, "status", "size", "seconds", "checking_seconds"])
    # Neither the rows' order nor the methods' may depend on which attempt happened to finish first.
    table = table.sort_by([("row", "ascending"), ("problem", "ascending")])
    problem, problems = codes(table["problem"])
    methods = sorted(pc.unique(table["method"]).to_pylist())
    method = pc.index_in(table["method"], pa.array(methods, pa.string())).to_numpy()

    succeeded, timed_out = (pc.equal(table["status"], status).to_numpy() for status in ("solved", "timeout"))
    if objective == "size":
        cost = np.where(succeeded, table["size"].to_numpy(), np.nan)
    else:
        cost = np.where(succeeded | timed_out, np.maximum(table["seconds"].to_numpy(), _SHORTEST), np.nan)
    waited = table["seconds"].to_numpy() + _checking_seconds(table, problem)
    # A method whose shape test declined never ran.
    labels = np.full((len(problems), 4, len(methods)), np.nan, np.float32)
    labels[problem, :, method] = np.stack([cost, succeeded, np.where(waited > 0, waited, np.nan), ~timed_out], axis=1)
    firsts = latest_of_each(table).select(described)

    def rows() -> Iterator[Row]:
        records = (record for batch in firsts.to_batches(4096) for record in batch.to_pylist())
        for record, its_labels in zip(records, labels, strict=True):
            costs, solved, seconds, finished = its_labels.tolist()
            about = record["variable"], record["source"], SPLIT_NAMES.get(record["split"])
            yield Row(record["row"], record["integrand"], costs, solved, *about, seconds=seconds, finished=finished)

    return LabelledRows(tuple(methods), rows(), timed=True)


def _checking_seconds(table: pa.Table, problem: NDArray[np.int64]) -> NDArray[np.float32]:
    """A worker remembers its verdicts. Like answers are charged alike, or coming late would make a method quick."""
    seconds, sizes = table["checking_seconds"].to_numpy(), table["size"].fill_null(0).to_numpy()
    answers = np.unique(problem * (int(sizes.max(initial=0)) + 1) + sizes, return_inverse=True)[1]
    longest = np.zeros(len(table), np.float32)
    np.maximum.at(longest, answers, seconds)
    return np.where(sizes > 0, longest[answers], seconds)
