"""Finding the data files under a path, what part each belongs to, and its reader."""

import re
from pathlib import Path
from typing import NamedTuple

from lit_symrank.corpus import maple
from lit_symrank.corpus.costs import read_costs
from lit_symrank.corpus.rows import SPLIT_NAMES, LabelledRows, Objective, Split
from lit_symrank.corpus.tables import DELIMITED_SUFFIXES, JSON_LINES_SUFFIXES, read_table
from lit_symrank.errors import InputError

_SUFFIXES = (".json", ".parquet", *DELIMITED_SUFFIXES, *JSON_LINES_SUFFIXES)


class DataFile(NamedTuple):
    """`split` and `source` come from the file's name, and hold for rows that have none of their own."""

    path: Path
    name: str
    split: Split | None
    source: str

    def read(self, objective: Objective) -> LabelledRows:
        if self.path.suffix.lower() == ".json":
            return maple.read_json(self.path)
        if self.path.suffix.lower() == ".parquet" and maple.PARQUET_SIZES in (table := read_table(self.path)).headers:
            return maple.read_parquet(table)
        return read_costs(self.path)


def find_files(root: Path) -> list[DataFile]:
    """One file, or every data file in a folder: `train/FWD.json`, `Test/FWD_test.json`, `valid.csv` and so on."""
    if root.is_file():
        return [_describe(root, Path(root.name))]
    if not root.is_dir():
        raise InputError(f"{root}: no such file or folder")
    names = sorted(path.relative_to(root) for path in root.rglob("*") if path.suffix.lower() in _SUFFIXES)
    files = [
        _describe(root / name, name)
        for name in names
        if (root / name).is_file() and not any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts)
    ]
    if not files:
        raise InputError(f"{root}: holds no {', '.join(_SUFFIXES)} file")
    return files


def _describe(path: Path, name: Path) -> DataFile:
    splits = {SPLIT_NAMES[word] for word in re.findall("[a-z]+", name.as_posix().lower()) if word in SPLIT_NAMES}
    if len(splits) > 1:
        raise InputError(f"{path}: its name says both {' and '.join(sorted(splits))}; rename it")
    words = [word for word in re.split(r"[\W_]+", name.stem) if word.lower() not in SPLIT_NAMES]
    return DataFile(path, name.as_posix(), splits.pop() if splits else None, "_".join(words) or "all")
