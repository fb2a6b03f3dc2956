"""Encoding data files once, into an Arrow file named by their content."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from filelock import FileLock
from numpy.typing import NDArray

import lit_symrank
from lit_symrank.corpus.discovery import DataFile
from lit_symrank.corpus.rows import LabelledRows, Objective, Row
from lit_symrank.corpus.runner import progress_bar
from lit_symrank.errors import ExpressionError
from lit_symrank.expr.measures import MEASURES, measured_tree
from lit_symrank.expr.tree import marked_tree, to_tree
from lit_symrank.files import atomic_path
from lit_symrank.graphs import Forest, Indices

Labels = NDArray[np.float32]

_CHUNK_ROWS = 8192
_LABELS = ("costs", "solved", "seconds", "finished")
# Stands in for an integrand that cannot be read, so that every row keeps its place.
_PLACEHOLDER = to_tree("x")
_SCHEMA = pa.schema(
    {
        "file": pa.string(),
        "row": pa.int64(),
        "integrand": pa.large_string(),
        "variable": pa.string(),
        "source": pa.string(),
        "split": pa.string(),
        "error": pa.string(),
        "parsed": pa.bool_(),
        "skeleton": pa.uint64(),
        "tokens": pa.large_list(pa.int16()),
        "parents": pa.large_list(pa.int16()),
        "costs": pa.large_list(pa.float32()),
        "solved": pa.large_list(pa.float32()),
        # These are empty for data that has no times, or no application expressions.
        "seconds": pa.large_list(pa.float32()),
        "finished": pa.large_list(pa.float32()),
        "marks": pa.large_list(pa.int16()),
        "marked_tokens": pa.large_list(pa.large_list(pa.int16())),
        "marked_parents": pa.large_list(pa.large_list(pa.int16())),
    }
)


@dataclass(frozen=True)
class Corpus:
    """Every row of some files, bad ones too, in their order. The arrays are `[rows, methods]`, as in `Row`.

    Attributes:
        forest: Each row's tree, and after them any trees with an application expression marked.
        times: `seconds` and `finished`, if the data is timed.
        tree_of: The tree that each method is scored on, if that is not always the row's own.
    """

    cache_file: Path
    digest: str
    methods: list[str]
    table: pa.Table
    forest: Forest
    costs: Labels
    solved: Labels
    times: tuple[Labels, Labels] | None
    tree_of: Indices | None


def open_corpus(files: Sequence[DataFile], objective: Objective, cache_dir: Path) -> Corpus:
    digest = digest_of(path for file in files for path in file.paths)
    # The code that reads and encodes is part of the key, so no change to it can be served stale rows.
    package = Path(lit_symrank.__file__).parent
    code = digest_of([Path(__file__), *sorted(package.glob("expr/*.py")), *sorted(package.glob("corpus/*.py"))])
    key = hashlib.sha256(repr((digest, code, objective, [file.name for file in files])).encode()).hexdigest()
    path = cache_dir / f"{key[:32]}.arrow"
    _ensure(path, partial(_build, files, objective))
    table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
    methods = json.loads(table.schema.metadata[b"methods"])
    columns = {field.name: table[field.name].combine_chunks() for field in _SCHEMA if pa.types.is_nested(field.type)}

    def matrix(name: str) -> NDArray[Any]:
        return np.asarray(columns[name].values).reshape(len(table), len(methods))

    tokens, parents, tree_of = columns["tokens"], columns["parents"], None
    if len(marked := columns["marked_tokens"].values):
        before = len(table) - 1 + columns["marked_tokens"].offsets.to_numpy()[:-1, None]
        tree_of = np.where(matrix("marks") > 0, before + matrix("marks"), np.arange(len(table))[:, None])
        tokens = pa.concat_arrays([tokens, marked])
        parents = pa.concat_arrays([parents, columns["marked_parents"].values])
    forest = Forest(tokens.values.to_numpy(), parents.values.to_numpy(), tokens.offsets.to_numpy())
    times = (matrix("seconds"), matrix("finished")) if len(columns["seconds"].values) else None
    return Corpus(path, digest, methods, table, forest, matrix("costs"), matrix("solved"), times, tree_of)


def with_measures(corpus: Corpus) -> Corpus:
    """The corpus for a model that uses algebra, which takes ten times as long to work out as the trees."""
    path = corpus.cache_file.with_suffix(".npy")
    _ensure(path, partial(_measure, corpus.table))
    return replace(corpus, forest=corpus.forest._replace(measures=np.load(path, mmap_mode="r")))


def _ensure(path: Path, build: Callable[[Path], None]) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with atomic_path(path) as scratch:
                    build(scratch)


def _measure(table: pa.Table, path: Path) -> None:
    measures = np.zeros((len(table), MEASURES), np.float32)
    batches = table.select(["integrand", "variable", "parsed"]).to_batches(_CHUNK_ROWS)
    rows = (row for batch in batches for row in batch.to_pylist())
    for number, row in enumerate(progress_bar(iterable=rows, desc="Algebra", total=len(table), unit=" rows")):
        if row["parsed"]:
            measures[number] = measured_tree(row["integrand"], row["variable"]).measures
    with path.open("wb") as file:
        np.save(file, measures)


def digest_of(paths: Iterable[Path]) -> str:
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
    unused = [] if any(labelled.timed for labelled in contents) else ["seconds", "finished"]
    unused += [] if any(labelled.marked for labelled in contents) else ["marks"]
    schema = _SCHEMA.with_metadata({"methods": json.dumps(list(spellings.values()))})
    with (
        pa.ipc.new_file(str(path), schema) as writer,
        progress_bar(desc="Encoding", unit=" rows") as progress,
    ):
        for file, labelled in zip(files, contents, strict=True):
            columns = [list(spellings).index(method.lower()) for method in labelled.methods]
            for rows in _chunks(labelled):
                encoded = _encode(file, rows, columns, len(spellings))
                encoded |= dict.fromkeys(unused, [[]] * len(rows))
                writer.write_batch(pa.record_batch(encoded, schema=schema))
                progress.update(len(rows))


def _chunks(labelled: LabelledRows) -> Iterator[list[Row]]:
    rows = iter(labelled.rows)
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        yield chunk


def _encode(file: DataFile, rows: list[Row], columns: list[int], methods: int) -> dict[str, object]:
    # A method that this file lacks stays NaN: it was not run.
    labels = {name: np.full((len(rows), methods), np.nan, np.float32) for name in _LABELS}
    marks = np.zeros((len(rows), methods), np.int16)
    trees, marked, errors = [], [], []
    for index, row in enumerate(rows):
        expressions = [text for text in dict.fromkeys(row.expressions) if text is not None]
        try:
            tree, error = to_tree(row.integrand, row.variable), row.error
            variants = [marked_tree(tree, to_tree(text, row.variable)) for text in expressions]
        except ExpressionError as cause:
            tree, variants, error = _PLACEHOLDER, [], row.error or str(cause)
        trees.append(tree)
        marked.append(variants)
        errors.append(error)
        if variants:
            marks[index, columns] = [0 if text is None else expressions.index(text) + 1 for text in row.expressions]
        for name in _LABELS if error is None else ():
            if len(values := getattr(row, name)):
                labels[name][index, columns] = values
    variants_forest = Forest.of([tree for variants in marked for tree in variants])
    first_variants = np.cumsum([0, *map(len, marked)])
    forest = Forest.of(trees)
    row_starts = np.arange(len(rows) + 1) * methods
    return {
        "file": [file.name] * len(rows),
        "row": [row.number for row in rows],
        "integrand": [row.integrand for row in rows],
        "variable": [row.variable for row in rows],
        "source": [row.source or file.source for row in rows],
        "split": [row.split or file.split for row in rows],
        "error": errors,
        "parsed": [tree is not _PLACEHOLDER for tree in trees],
        "skeleton": [
            int.from_bytes(hashlib.blake2b(" ".join(tree.tokens).encode(), digest_size=8).digest()) for tree in trees
        ],
        "tokens": pa.LargeListArray.from_arrays(forest.starts, forest.tokens),
        "parents": pa.LargeListArray.from_arrays(forest.starts, forest.parents),
        **{
            name: pa.LargeListArray.from_arrays(row_starts, values.ravel())
            for name, values in (labels | {"marks": marks}).items()
        },
        **{
            name: pa.LargeListArray.from_arrays(
                first_variants, pa.LargeListArray.from_arrays(variants_forest.starts, values)
            )
            for name, values in (("marked_tokens", variants_forest.tokens), ("marked_parents", variants_forest.parents))
        },
    }
