"""The files in which `label` keeps E's runs, and their reader."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lit_symrank.corpus.rows import SPLIT_NAMES
from lit_symrank.corpus.shards import ShardFormat
from lit_symrank.errors import InputError
from lit_symrank.prover.eprover import PROVED

Advice = Literal["weights", "precedence"]

OTHER_CLAUSES = 128
"""How many of a run's clauses from outside its proof are kept."""

_SYMBOLS = pa.list_(pa.int32())
_SCHEMA = pa.schema(
    {
        "problem": pa.string(),
        "name": pa.string(),
        "clauses": pa.large_string(),
        "settings": pa.string(),
        "run": pa.int32(),
        "clause_limit": pa.int64(),
        "literal_comparison": pa.string(),
        "queues": pa.string(),
        "status": pa.string(),
        "processed": pa.int64(),
        # Symbols are numbered as `ClauseSet` numbers those of `clauses`.
        "precedence": _SYMBOLS,
        "proof": pa.list_(_SYMBOLS),
        "others": pa.list_(_SYMBOLS),
        "software": pa.string(),
    }
)
RUNS: dict[Advice, ShardFormat] = {
    "weights": ShardFormat("weights", 1, _SCHEMA),
    "precedence": ShardFormat("precedence", 1, _SCHEMA),
}


class ProblemRuns(NamedTuple):
    """Each distinct problem (`name`, `clauses`, `split`, `family`), and the rows of `runs` that are its own."""

    problems: pa.Table
    runs: pa.Table
    rows: list[NDArray[np.int64]]


def find_runs(root: Path) -> tuple[Advice, list[Path]] | None:
    """The shards of runs in a file or under a folder, and what they are for."""
    paths = sorted(root.rglob("[!.]*.parquet")) if root.is_dir() else [root]
    paths = [path for path in paths if path.suffix == ".parquet" and path.is_file()]
    found = [(advice, held) for advice, each in RUNS.items() if (held := list(filter(each.holds, paths)))]
    if found and len(found[0][1]) < len(paths):
        raise InputError(f"{root}: holds E's runs for {found[0][0]}, and other data too; give a folder of one kind")
    return found[0] if found else None


def read_runs(advice: Advice, paths: Sequence[Path]) -> ProblemRuns:
    """The problems that some run proved. No other has anything to teach."""
    runs = RUNS[advice].read(paths)
    runs = runs.append_column("proved", pc.is_in(runs["status"], pa.array(sorted(PROVED))))
    numbered = runs.select(["problem", "proved"]).append_column("row", pa.array(np.arange(len(runs))))
    grouped = numbered.group_by("problem", use_threads=False).aggregate([("row", "list"), ("proved", "any")])
    rows = [np.array(each) for each in grouped.filter(grouped["proved_any"])["row_list"].to_pylist()]
    problems = runs.select(["name", "clauses"]).take(np.array([each[-1] for each in rows], np.int64))
    names = [PurePath(name) for name in problems["name"].to_pylist()]
    splits = pa.array([SPLIT_NAMES.get(name.parent.name.lower()) for name in names], pa.string())
    families = pa.array([_family(name.stem) for name in names], pa.uint64())
    problems = problems.append_column("split", splits).append_column("family", families)
    return ProblemRuns(problems, runs.drop_columns("clauses").combine_chunks(), rows)


def _family(stem: str) -> int:
    """Problems share a Mizar article, as in `funct_1__t9_funct_1`, or are versions of one, as in `SET001+2`."""
    shared = re.match(r".+?(?=__)|[A-Z]{3}\d{3}|.*", stem)
    return int.from_bytes(hashlib.blake2b((shared[0] if shared else stem).encode(), digest_size=8).digest())
