"""A folder of Parquet shards that is added to a few records at a time, and loses none to a crash.

Records go to a journal as they come. A full journal becomes the shard of the same name, and only then is deleted,
so whenever the process is killed, each record is in a shard or in a journal that the next run turns into one.
"""

import json
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from lit_symrank.errors import InputError
from lit_symrank.files import DESCRIPTION, atomic_path

_MARK = DESCRIPTION.encode()
_SHARD_RECORDS = 100_000
_SHARD_SECONDS = 600.0


@dataclass(frozen=True)
class ShardFormat:
    """What a kind of shard holds. A later version may add columns, which read as null from earlier shards."""

    kind: str
    version: int
    schema: pa.Schema

    def holds(self, path: Path) -> bool:
        """Whether the file is a shard of this kind."""
        try:
            mark = json.loads((pq.read_schema(path).metadata or {}).get(_MARK, b"{}"))
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"{path}: not a readable Parquet file: {error}") from error
        if mark.get("kind") != self.kind:
            return False
        if mark["version"] > self.version:
            raise InputError(f"{path}: format version {mark['version']} needs a newer release of lit_symrank")
        return True

    def shards(self, folder: Path) -> list[Path]:
        return [path for path in sorted(folder.glob("[!.]*.parquet")) if self.holds(path)]

    def read(self, paths: Iterable[Path], columns: Sequence[str] | None = None) -> pa.Table:
        schema = pa.schema([self.schema.field(name) for name in columns or self.schema.names])
        tables = [schema.empty_table()]
        for path in paths:
            try:
                with pq.ParquetFile(path) as file:
                    tables.append(file.read([name for name in schema.names if name in file.schema_arrow.names]))
            except (pa.ArrowException, OSError) as error:
                raise InputError(f"{path}: not a readable Parquet file: {error}") from error
        return pa.concat_tables(tables, promote_options="permissive")

    def write(self, path: Path, records: pa.Table) -> None:
        mark = json.dumps({"kind": self.kind, "version": self.version})
        table = records.cast(self.schema.with_metadata({_MARK: mark}))
        with atomic_path(path) as scratch:
            pq.write_table(table, scratch, compression="zstd")


class ShardWriter:
    """Made by `open_shards`."""

    def __init__(self, folder: Path, shard_format: ShardFormat) -> None:
        self._folder, self._format = folder, shard_format
        self._journal: BinaryIO | None = None
        self._count, self._opened = 0, 0.0

    def append(self, records: Sequence[Mapping[str, Any]]) -> None:
        """Store the records, all or none."""
        if self._journal is None:
            name = (
                f".{self._format.kind}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:8]}.journal"
            )
            self._journal, self._count, self._opened = (self._folder / name).open("ab"), 0, time.monotonic()
        self._journal.write(json.dumps(records).encode() + b"\n")
        self._journal.flush()
        self._count += len(records)
        if self._count >= _SHARD_RECORDS or time.monotonic() - self._opened > _SHARD_SECONDS:
            self.seal()

    def seal(self) -> None:
        """Turn every journal in the folder into a shard."""
        if self._journal:
            self._journal.close()
            self._journal = None
        for journal in sorted(self._folder.glob(f".{self._format.kind}-*.journal")):
            records = []
            for line in journal.read_bytes().splitlines():
                with suppress(ValueError):  # The line that was being written when the process died.
                    records += json.loads(line)
            if records:
                table = pa.Table.from_pylist(records, self._format.schema)
                self._format.write(self._folder / f"{journal.stem[1:]}.parquet", table)
            journal.unlink()


@contextmanager
def open_shards(folder: Path, shard_format: ShardFormat) -> Iterator[ShardWriter]:
    """Be the folder's only writer. On entry and on exit, all that has been stored is in shards."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; the output is a folder of shards")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"{folder}: another run is writing here") from error
    with lock:
        for unfinished in folder.glob(f".{shard_format.kind}-*.partial"):
            unfinished.unlink()
        writer = ShardWriter(folder, shard_format)
        writer.seal()
        try:
            yield writer
        finally:
            writer.seal()
