"""Finding the data files under a path, what part each belongs to, and its reader."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lit_symrank.corpus import maple
from lit_symrank.corpus.costs import read_costs
from lit_symrank.corpus.harvested import MOVES, read_harvested
from lit_symrank.corpus.labelled import LABELS, read_labelled
from lit_symrank.corpus.rows import SPLIT_NAMES, LabelledRows, Objective, Split
from lit_symrank.corpus.tables import DELIMITED_SUFFIXES, JSON_LINES_SUFFIXES, read_table
from lit_symrank.errors import InputError

_SUFFIXES = (".json", ".parquet", *DELIMITED_SUFFIXES, *JSON_LINES_SUFFIXES)
_SHARD_READERS = {LABELS.kind: read_labelled, MOVES.kind: read_harvested}


class DataFile(NamedTuple):
    """One file, or all the shards that `label` wrote in one folder, which only make sense together.

    `split` and `source` come from the name, and hold for rows that have none of their own.
    """

    paths: Sequence[Path]
    name: str
    split: Split | None
    source: str

    def read(self, objective: Objective) -> LabelledRows:
        path = self.paths[0]
        if kind := _shard_kind(path):
            return _SHARD_READERS[kind](self.paths, objective)
        if path.suffix.lower() == ".json":
            return maple.read_json(path)
        if path.suffix.lower() == ".parquet" and maple.PARQUET_SIZES in (table := read_table(path)).headers:
            return maple.read_parquet(table)
        return read_costs(path)


def find_files(root: Path) -> list[DataFile]:
    """One file, or every data file in a folder: `train/FWD.json`, `Test/FWD_test.json`, `valid.csv` and so on."""
    if root.is_file():
        return [_describe([root], Path(root.name))]
    if not root.is_dir():
        raise InputError(f"{root}: no such file or folder")
    groups: dict[Path, list[Path]] = defaultdict(list)
    for path in sorted(root.rglob("*")):
        name = path.relative_to(root)
        hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts)
        if path.suffix.lower() in _SUFFIXES and path.is_file() and not hidden:
            groups[name.parent / (_shard_kind(path) or name.name)].append(path)
    if not groups:
        raise InputError(f"{root}: holds no {', '.join(_SUFFIXES)} file")
    return [_describe(paths, name) for name, paths in groups.items()]


def _shard_kind(path: Path) -> str | None:
    formats = (LABELS, MOVES) if path.suffix.lower() == ".parquet" else ()
    return next((each.kind for each in formats if each.holds(path)), None)


def _describe(paths: Sequence[Path], name: Path) -> DataFile:
    splits = {SPLIT_NAMES[word] for word in re.findall("[a-z]+", name.as_posix().lower()) if word in SPLIT_NAMES}
    if len(splits) > 1:
        raise InputError(f"{paths[0]}: its name says both {' and '.join(sorted(splits))}; rename it")
    words = [word for word in re.split(r"[\W_]+", name.stem) if word.lower() not in SPLIT_NAMES]
    return DataFile(paths, name.as_posix(), splits.pop() if splits else None, "_".join(words) or "all")
