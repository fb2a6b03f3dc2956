"""Reading users' text, and writing files so that a crash, a full disk or a second writer never leaves half of one."""

import io
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from lit_symrank.errors import InputError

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


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
