"""The shards that `label --task rules` writes and `fit` reads: one record for each move tried on a sub-integrand."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import nan
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from lit_symrank.corpus.rows import SPLIT_NAMES, LabelledRows, Objective, Row
from lit_symrank.corpus.shards import ShardFormat

MOVES = ShardFormat(
    "moves",
    version=1,
    schema=pa.schema(
        {
            "problem": pa.string(),  # The integrand whose derivation this is from. If unsolved, the rest is null.
            "row": pa.int64(),
            "source": pa.string(),
            "split": pa.string(),
            "integrand": pa.string(),
            "variable": pa.string(),
            "move": pa.string(),
            "expression": pa.string(),
            "status": pa.string(),
            "seconds": pa.float32(),
            "nodes": pa.int32(),
            "size": pa.int32(),
            "limit_seconds": pa.float64(),
            "software": pa.string(),
        }
    ),
)


def read_harvested(paths: Sequence[Path], objective: Objective) -> LabelledRows:
    """One row for each sub-integrand that had a choice. A move that did not apply to it counts as not run."""
    table = MOVES.read(paths)
    table = table.filter(pc.not_equal(table["status"], "forced"))
    table = table.sort_by([(name, "ascending") for name in ("integrand", "variable", "problem")])
    moves = sorted(pc.unique(table["move"]).to_pylist())

    def rows() -> Iterator[Row]:
        records = (record for batch in table.to_batches(4096) for record in batch.to_pylist())
        for (integrand, variable), group in groupby(records, lambda record: (record["integrand"], record["variable"])):
            # A dead end may have been only for want of the search's patience, so any other record overrules it.
            tried = {each["move"]: each for each in sorted(group, key=lambda each: each["status"] != "dead end")}
            costs, solved, seconds, finished = ([nan] * len(moves) for _ in range(4))
            expressions = [None] * len(moves)
            for move, record in tried.items():
                column, status = moves.index(move), record["status"]
                solved[column], finished[column] = float(status == "solved"), float(status != "timeout")
                seconds[column], expressions[column] = record["seconds"] or nan, record["expression"]
                if status == "solved" or (status == "timeout" and objective == "time"):
                    costs[column] = record["seconds" if objective == "time" else "size"]
            about = variable, record["source"], SPLIT_NAMES.get(record["split"])
            yield Row(record["row"], integrand, costs, solved, *about, None, seconds, finished, expressions)

    return LabelledRows(tuple(moves), rows(), timed=True, marked=True)
