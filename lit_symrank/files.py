"""Reading users' text, and writing files so that a crash, a full disk or a second writer never leaves half of one."""

import io
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from pathlib import Path
from typing import IO, TextIO, TypeVar

from lit_symrank.errors import InputError

T = TypeVar("T")

DESCRIPTION = "lit_symrank"
"""The key under which each of our files describes itself."""


@contextmanager
def decoded(content: IO[bytes], name: object, newline: str | None = "") -> Iterator[TextIO]:
    """A user's file as text. Errors call it `name`."""
    try:
        with io.TextIOWrapper(content, encoding="utf-8-sig", newline=newline) as stream:
            yield stream
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: not UTF-8 text; save it as UTF-8") from error


def read_once(read: Callable[[Path], T]) -> Callable[[str | os.PathLike[str]], T]:
    """Keeps what `read` made of a file, until the file changes."""

    @lru_cache(maxsize=8)
    def cached(path: Path, version: tuple[int, int]) -> T:
        return read(path)

    @wraps(read)
    def current(path: str | os.PathLike[str]) -> T:
        status = os.stat(path)
        return cached(Path(path), (status.st_ino, status.st_mtime_ns))

    return current


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which becomes `path` only if the block finishes."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder, and a file's name is needed")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
