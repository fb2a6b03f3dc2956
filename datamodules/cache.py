"""Encoding data files once, into an Arrow file named by their content."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock
from numpy.typing import NDArray
from tqdm import tqdm

import lit_symrank
from lit_symrank.corpus.discovery import DataFile
from lit_symrank.corpus.rows import LabelledRows, Objective, Row
from lit_symrank.errors import ExpressionError
from lit_symrank.expr import to_tree
from lit_symrank.files import atomic_path
from lit_symrank.graphs import Forest

_CHUNK_ROWS = 8192
# Stands in for an integrand that cannot be read, so that every row keeps its place.
_PLACEHOLDER = to_tree("x")
_SCHEMA = pa.schema(
    {
        "file": pa.string(),
        "row": pa.int64(),
        "integrand": pa.large_string(),
        "source": pa.string(),
        "split": pa.string(),
        "error": pa.string(),
        "parsed": pa.bool_(),
        "skeleton": pa.uint64(),
        "tokens": pa.large_list(pa.int16()),
        "parents": pa.large_list(pa.int16()),
        "costs": pa.large_list(pa.float32()),
        "solved": pa.large_list(pa.float32()),
    }
)


@dataclass(frozen=True)
class Corpus:
    """Every row of some files, bad ones too, in their order. `costs` and `solved` are `[rows, methods]`."""

    digest: str
    methods: list[str]
    table: pa.Table
    forest: Forest
    costs: NDArray[np.float32]
    solved: NDArray[np.float32]


def open_corpus(files: Sequence[DataFile], objective: Objective, cache_dir: Path) -> Corpus:
    digest = _digest(path for file in files for path in file.paths)
    # The code that reads and encodes is part of the key, so no change to it can be served stale rows.
    package = Path(lit_symrank.__file__).parent
    code = _digest([Path(__file__), *sorted(package.glob("expr/*.py")), *sorted(package.glob("corpus/*.py"))])
    key = hashlib.sha256(repr((digest, code, objective, [file.name for file in files])).encode()).hexdigest()
    path = cache_dir / f"{key[:32]}.arrow"
    if not path.exists():
        cache_dir.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                _build(files, objective, path)
    table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
    methods = json.loads(table.schema.metadata[b"methods"])
    tokens, parents, costs, solved = (table[name].combine_chunks() for name in ("tokens", "parents", "costs", "solved"))
    return Corpus(
        digest,
        methods,
        table,
        Forest(tokens.values.to_numpy(), parents.values.to_numpy(), tokens.offsets.to_numpy()),
        costs.values.to_numpy().reshape(len(table), len(methods)),
        solved.values.to_numpy().reshape(len(table), len(methods)),
    )


def _digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _build(files: Sequence[DataFile], objective: Objective, path: Path) -> None:
    contents = [file.read(objective) for file in files]
    spellings: dict[str, str] = {}
    for labelled in contents:
        for method in labelled.methods:
            spellings.setdefault(method.lower(), method)
    schema = _SCHEMA.with_metadata({"methods": json.dumps(list(spellings.values()))})
    with (
        atomic_path(path) as scratch,
        pa.ipc.new_file(str(scratch), schema) as writer,
        tqdm(desc="Encoding", unit=" rows") as progress,
    ):
        for file, labelled in zip(files, contents, strict=True):
            columns = [list(spellings).index(method.lower()) for method in labelled.methods]
            for rows in _chunks(labelled):
                writer.write_batch(pa.record_batch(_encode(file, rows, columns, len(spellings)), schema=schema))
                progress.update(len(rows))


def _chunks(labelled: LabelledRows) -> Iterator[list[Row]]:
    rows = iter(labelled.rows)
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        yield chunk


def _encode(file: DataFile, rows: list[Row], columns: list[int], methods: int) -> dict[str, object]:
    # A method that this file lacks stays NaN: it was not run.
    costs, solved = np.full((2, len(rows), methods), np.nan, np.float32)
    trees, errors = [], []
    for index, row in enumerate(rows):
        try:
            trees.append(to_tree(row.integrand, row.variable))
            errors.append(row.error)
        except ExpressionError as error:
            trees.append(_PLACEHOLDER)
            errors.append(row.error or str(error))
        if errors[-1] is None:
            costs[index, columns], solved[index, columns] = row.costs, row.solved
    forest = Forest.of(trees)
    row_starts = np.arange(len(rows) + 1) * methods
    return {
        "file": [file.name] * len(rows),
        "row": [row.number for row in rows],
        "integrand": [row.integrand for row in rows],
        "source": [row.source or file.source for row in rows],
        "split": [row.split or file.split for row in rows],
        "error": errors,
        "parsed": [tree is not _PLACEHOLDER for tree in trees],
        "skeleton": [
            int.from_bytes(hashlib.blake2b(" ".join(tree.tokens).encode(), digest_size=8).digest()) for tree in trees
        ],
        "tokens": pa.LargeListArray.from_arrays(forest.starts, forest.tokens),
        "parents": pa.LargeListArray.from_arrays(forest.starts, forest.parents),
        "costs": pa.LargeListArray.from_arrays(row_starts, costs.ravel()),
        "solved": pa.LargeListArray.from_arrays(row_starts, solved.ravel()),
    }
