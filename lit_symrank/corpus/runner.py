"""Runs many independent tasks on one machine's cores, or on a Dask cluster.

A task does its heavy work in a killable worker process, so a thread is all that it needs here.
"""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue
from typing import Any, TypeVar

from tqdm import tqdm

from lit_symrank.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def progress_bar(**options: Any) -> "tqdm[Any]":
    """For work that may take hours, so a log gets it too, every ten seconds."""
    return tqdm(mininterval=0.2 if sys.stderr.isatty() else 10, smoothing=0.02, **options)


def in_order(
    function: Callable[[Task], Result], tasks: Sequence[Task], jobs: int | None, unit: str
) -> Iterator[Result]:
    """Each task's result in turn, from `jobs` threads, with a progress bar on a terminal."""
    with ThreadPool(jobs or usable_cores()) as threads:  # Unlike an executor's, Ctrl-C does not wait for these.
        results = threads.imap(function, tasks)
        for result in tqdm(results, total=len(tasks), unit=unit, disable=len(tasks) == 1 or None, leave=False):
            with tqdm.external_write_mode():
                yield result


@dataclass(frozen=True)
class Runner:
    executor: Executor
    window: Callable[[], int]
    """How many tasks to keep submitted. A cluster's size can change."""

    def results(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Generator[Result, None, None]:
        """Each task's result as it finishes. Tasks are drawn only as they are needed."""
        finished: SimpleQueue[Future[Result]] = SimpleQueue()
        pending: set[Future[Result]] = set()

        def collect(down_to: int) -> Iterator[Result]:
            while len(pending) > down_to or not finished.empty():
                pending.remove(future := finished.get())
                yield future.result()

        try:
            for task in tasks:
                pending.add(future := self.executor.submit(function, task))
                future.add_done_callback(finished.put)
                yield from collect(self.window() - 1)
            yield from collect(0)
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def open_runner(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Runner]:
    """`jobs` tasks at a time here, by default one a core; or on the Dask cluster whose scheduler has this address."""
    if scheduler is None:
        threads = jobs or usable_cores()
        with ThreadPoolExecutor(threads) as executor:
            yield Runner(executor, lambda: 2 * threads)
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install '.[dask]' in the checkout") from error
    try:
        client = Client(scheduler, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        # Dask itself gives the tasks of a worker that dies to another.
        yield Runner(client.get_executor(pure=False), lambda: 3 * (jobs or sum(client.nthreads().values()) or 1))
