"""Runs every method on every integrand of a file, doing only what the output folder still lacks."""

import hashlib
import inspect
import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from lit_symrank.corpus.integrands import Integrand
from lit_symrank.corpus.labelled import LABELS, latest_of_each, read_attempts
from lit_symrank.corpus.runner import open_runner
from lit_symrank.corpus.shards import open_shards
from lit_symrank.corpus.tally import IntegrandTally, Tally, software
from lit_symrank.integration import pickling, workers
from lit_symrank.integration.engines import ENGINES
from lit_symrank.integration.jobs import Attempt
from lit_symrank.integration.methods import Reducer
from lit_symrank.integration.registry import Method
from lit_symrank.integration.runs import SHIPPED, applies, run_with_cpu_limit, worker_kind

Record = dict[str, Any]

_DONE_COLUMNS = ["problem", "method", "method_version", "status", "limit_seconds"]


class _Task(NamedTuple):
    integrand: Integrand
    problem: bytes
    """The expression and its variable, pickled."""
    methods: tuple[str | bytes, ...]
    """Names, or users' methods pickled."""
    limit: float


def label(
    path: Path,
    output: Path,
    methods: Sequence[Method],
    *,
    limit: float = 1.0,
    jobs: int | None = None,
    scheduler: str | None = None,
    redo: Sequence[str] = (),
    choose: Callable[[list[Integrand]], list[Integrand]] = list,
    warn: Callable[[str], object] = lambda message: None,
) -> Tally:
    """Label the integrands of `path` into the folder `output`. Each attempt has `limit` seconds of CPU time.

    An attempt is made again only if its method's version has changed, its method is in `redo`, or it timed out under a
    lower limit. `choose` picks the rows to label. One that cannot be read is passed to `warn` and left out.
    """
    tally = IntegrandTally(path, warn)
    integrands = choose(tally.read())
    versions = {method.name: method_version(method) for method in methods}
    shared: Record = {"limit_seconds": limit, "limit_megabytes": workers.MEMORY_MEGABYTES}
    shared["software"] = software()
    with open_shards(output, LABELS) as writer:
        stored = read_attempts(LABELS.shards(output), [*_DONE_COLUMNS, "source", "split"])
        done = _done(stored, {name: number for name, number in versions.items() if name not in redo}, limit)
        missing = {each.key: [method for method in methods if method.name not in done[each.key]] for each in integrands}
        stored_as = {each["problem"]: (each["source"], each["split"]) for each in latest_of_each(stored).to_pylist()}
        for each in integrands:
            # The latest record says which part and source a row has, so one that has moved needs a new record.
            if stored_as.get(each.key) != (each.source, each.split):
                missing[each.key] = missing[each.key] or list(methods[:1])
        remaining = {key: len(left) for key, left in missing.items()}
        progress = tally.progress(len(integrands), sum(map(bool, missing.values())))

        def store(integrand: Integrand, records: list[Record], asked: int) -> None:
            about = integrand.columns() | shared | {"labelled_at": time.time()}
            if records:
                writer.append([about | record | {"method_version": versions[record["method"]]} for record in records])
            for record in records:
                tally.statuses[record["status"]] += 1
                tally.method_seconds += record["seconds"]
                tally.checking_seconds += record["checking_seconds"]
            remaining[integrand.key] -= asked
            progress.update(bool(asked) and not remaining[integrand.key])

        def tasks() -> Iterator[_Task]:
            for integrand, f, x in tally.parsed(each for each in integrands if missing[each.key]):
                wanted = [method for method in missing[integrand.key] if _might_apply(method, f, x)]
                declined = [_record(Attempt(m.name, "declined")) for m in missing[integrand.key] if m not in wanted]
                store(integrand, declined, len(declined))
                packed = tuple(m.name if SHIPPED.get(m.name) is m else pickling.dumps(m) for m in wanted)
                problem = pickling.dumps((f, x))
                # A task costs Dask milliseconds, as much as most attempts do.
                for group in [packed] if scheduler and packed else zip(packed):
                    yield _Task(integrand, problem, group, limit)

        with progress, open_runner(jobs, scheduler) as runner, closing(runner.results(_attempt, tasks())) as results:
            for result in results:
                store(*result)
    return tally


def method_version(method: Method) -> str:
    """Its own version, and that of what it runs: the engine, SymPy, or the source of a user's function."""
    if worker_kind(method):
        return f"{method.version}+{ENGINES[method.name].version()}"
    if SHIPPED.get(method.name) is method:
        return f"{method.version}+{version('sympy')}" if method.name.startswith("sympy_") else method.version
    source = _source(method.solve) + _source(method.applies)
    return f"{method.version}+{hashlib.sha256(source.encode()).hexdigest()[:8]}"


def _source(function: Any) -> str:
    if isinstance(function, Reducer | partial):
        return _source(function.step if isinstance(function, Reducer) else function.func)
    with suppress(OSError, TypeError):
        return inspect.getsource(function if inspect.isroutine(function) else type(function))
    return ""


def _done(attempts: pa.Table, versions: dict[str, str], limit: float) -> dict[str, set[str]]:
    """For each integrand, the methods whose stored attempt still stands."""
    names = {name: name for name in versions}  # One string for each, however many records there are.
    done = defaultdict(set)
    for batch in attempts.select(_DONE_COLUMNS).to_batches(65536):
        for problem, method, stored, status, its_limit in zip(*batch.to_pydict().values(), strict=True):
            if stored == versions.get(method) and (status != "timeout" or its_limit >= limit):
                done[problem].add(names[method])
    return done


def _might_apply(method: Method, f: Any, x: Any) -> bool:
    try:
        return applies(method, f, x)
    except workers.WorkerError:
        return True  # The attempt will fail in the same way, and record it.


def _attempt(task: _Task) -> tuple[Integrand, list[Record], int]:
    f, x = pickle.loads(task.problem)
    methods = [SHIPPED[method] if isinstance(method, str) else pickle.loads(method) for method in task.methods]
    # On a node that lacks an engine, its result stays unknown.
    present = [method for method in methods if not worker_kind(method) or ENGINES[method.name].installed]
    return task.integrand, [_record(run_with_cpu_limit(m, f, x, task.limit)) for m in present], len(methods)


def _record(attempt: Attempt) -> Record:
    return {
        "method": attempt.method,
        "status": attempt.status,
        "size": attempt.size,
        "seconds": attempt.seconds,
        "checking_seconds": attempt.checking_seconds,
        "detail": attempt.detail or None,
    }
