"""TPTP problem files: finding them, in folders and archives too, and reading them as text."""

import gzip
import io
import lzma
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from lit_symrank.errors import InputError
from lit_symrank.files import decoded

MAX_CHARACTERS = 20_000_000

_SUFFIXES = (".p", ".tptp", ".cnf")
_ARCHIVES = (".tar", ".tar.xz", ".tar.gz", ".tar.bz2", ".tgz")


class Problem(NamedTuple):
    """`folder` is where `include` looks first. A problem in an archive has none."""

    name: str
    text: str
    folder: Path | None = None


class ProblemFile(NamedTuple):
    """A problem that has been found. A fault in it shows when it is read, and stops no other."""

    name: str
    read: Callable[[], Problem]


def find_problems(path: Path) -> Iterator[ProblemFile]:
    """The file itself, or each problem in a folder or a tar archive."""
    if path.is_dir():
        names = (each.relative_to(path) for each in sorted(path.rglob("*")) if each.is_file())
        found = (_on_disk(path / name) for name in names if _is_problem(name.as_posix()))
    elif path.name.lower().endswith(_ARCHIVES):
        found = (each for each in _archived(path))
    else:
        found = (_on_disk(each) for each in [path])
    if (first := next(found, None)) is None:
        raise InputError(f"{path}: holds no {', '.join(_SUFFIXES)} file")
    yield first
    yield from found


def read_problem(path: Path) -> Problem:
    return _read(str(path), path.open("rb"), path.parent)


def _is_problem(name: str) -> bool:
    path = PurePosixPath(name)
    return path.suffix.lower() in _SUFFIXES and not any(part.startswith((".", "__MACOSX")) for part in path.parts)


def _on_disk(path: Path) -> ProblemFile:
    return ProblemFile(str(path), partial(read_problem, path))


def _archived(path: Path) -> Iterator[ProblemFile]:
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if member.isfile() and _is_problem(member.name):
                    with archive.extractfile(member) or nullcontext(io.BytesIO()) as stream:
                        content = stream.read(4 * MAX_CHARACTERS + 4)
                    name = f"{path}/{member.name}"
                    yield ProblemFile(name, partial(_read, name, io.BytesIO(content), None))
    except (tarfile.TarError, lzma.LZMAError, zlib.error, gzip.BadGzipFile, EOFError) as error:
        raise InputError(f"{path}: not a tar archive, or a damaged one") from error


def _read(name: str, content: IO[bytes], folder: Path | None) -> Problem:
    with decoded(content, name, newline=None) as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{name}: has more than {MAX_CHARACTERS:,} characters")
    return Problem(name, text, folder)
