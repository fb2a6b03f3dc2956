"""Warm processes that can be paused or killed at any moment, even inside C code.

One server (`worker_server`) imports SymPy once and forks a worker on request, so replacing a killed worker takes
milliseconds. It is a fresh interpreter: the caller's `__main__` is not imported again, and its threads are not forked.
"""

import atexit
import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar, cast

import psutil

T = TypeVar("T")

MEMORY_MEGABYTES = int(os.environ.get("LIT_SYMRANK_WORKER_MEGABYTES", "2048"))
NOT_STARTED = "a worker process could not be started; any error of its own is printed above"
STARTUP_LIMIT = 120.0
_WALL_PER_CPU = 20
_MOST_IDLE = max(4, os.cpu_count() or 1)


class WorkerError(Exception):
    """A call raised an exception, or its process died."""


def cpu_seconds(pid: int) -> float:
    """The CPU time that a running process has used."""
    if sys.platform == "linux":
        return time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid(3): psutil would round to 10 ms.
    return float(sum(psutil.Process(pid).cpu_times()[:2]))


class Worker:
    """One process, and the engine it may own, running one call at a time."""

    def __init__(self, kind: str, connection: Connection) -> None:
        self.kind, self.connection = kind, connection
        self._pids: list[int] = []
        self.started = False
        self._cpu_before = 0.0
        self.busy = False

    def ready(self, timeout: float) -> bool:
        """Wait for it to start."""
        # It reports its own process at once, and then all its processes when its engine is up.
        deadline = time.monotonic() + timeout
        while not self.started and self.connection.poll(max(deadline - time.monotonic(), 0)):
            self._pids, self.started = self._receive()
        return self.started

    def submit(self, function: Callable[..., Any], *args: Any) -> None:
        from lit_symrank.integration.pickling import dumps  # The server can be started before SymPy is imported.

        try:
            message = dumps((function, args))
        except (pickle.PicklingError, TypeError) as error:
            raise WorkerError(f"cannot be sent to a worker: {error}") from error
        self._cpu_before, self.busy = self._cpu_total(), True
        try:
            self.connection.send_bytes(message)
        except OSError as error:
            raise WorkerError("the worker process died") from error

    def finished(self, timeout: float) -> bool:
        return self.connection.poll(max(timeout, 0))

    def finished_in_cpu_time(self, seconds: float) -> bool:
        """Wait until the call has used `seconds` of CPU, so that the outcome does not depend on the machine's load."""
        give_up = time.monotonic() + _WALL_PER_CPU * seconds  # for a call that sleeps
        while not self.finished(max(seconds - self.cpu_seconds(), 0.005)):
            if self.cpu_seconds() >= seconds or time.monotonic() > give_up:
                return False
        return True

    def result(self) -> Any:
        return self._receive()

    def cpu_seconds(self) -> float:
        """Used by the current call."""
        return max(self._cpu_total() - self._cpu_before, 0.0)

    def _cpu_total(self) -> float:
        try:
            return sum(map(cpu_seconds, self._pids))
        except (OSError, psutil.Error):
            return 0.0

    def pause(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)
        self._pids = []
        self.connection.close()

    def _signal(self, number: int) -> None:
        if self._pids:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pids[0], number)

    def _receive(self) -> Any:
        try:
            succeeded, value = pickle.loads(self.connection.recv_bytes())
        except (EOFError, OSError) as error:
            self.kill()
            raise WorkerError("the worker process died") from error
        self.busy = False
        if not succeeded:
            raise WorkerError(value)
        return value


class _Pool:
    """Idle workers by kind: an engine's name, or "" for one that runs Python."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[str, list[Worker]] = defaultdict(list)
        self._server: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def start(self) -> None:
        """Have the server begin warming up, if it is not running."""
        if self._server is None:
            self.release(self.acquire())

    def acquire(self, kind: str = "") -> Worker:
        """A worker for the caller alone, which may still be starting."""
        with self._lock:
            idle = self._idle[kind]
            while idle:
                worker = idle.pop()
                # An idle worker has nothing to say unless it has died.
                with contextlib.suppress(WorkerError):
                    if not worker.ready(0) or not worker.finished(0):
                        return worker
                worker.kill()
            return self._fork(kind)

    def release(self, worker: Worker) -> None:
        """Keep the worker warm if it is idle, and kill it if not."""
        with self._lock:
            if worker.busy or worker.connection.closed or len(self._idle[worker.kind]) >= _MOST_IDLE:
                worker.kill()
            else:
                self._idle[worker.kind].append(worker)

    def close(self) -> None:
        """End every worker. The next call starts afresh."""
        with self._lock:
            server = self._server
            self._drop()
        if server:
            server[0].terminate()
            server[0].wait()

    def forget(self) -> None:
        """In a forked child, leave the parent's workers to the parent."""
        self._lock = threading.Lock()
        self._drop()

    def _drop(self) -> None:
        for workers in self._idle.values():
            for worker in workers:
                worker.connection.close()
        self._idle.clear()
        if self._server:
            self._server[1].close()
        self._server = None

    def _fork(self, kind: str) -> Worker:
        if self._server is None or self._server[0].poll() is not None:
            self._drop()
            self._server = _start_server()
        ours, theirs = Pipe()
        # If the server has just died, the worker is found dead when it is first used.
        with theirs, contextlib.suppress(ConnectionError):
            ours.send(kind)
            socket.send_fds(self._server[1], [b"."], [theirs.fileno()])
        return Worker(kind, ours)


def _start_server() -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair()
    environment = os.environ | {
        "PYTHONHASHSEED": "0",  # Some of SymPy's answers depend on it.
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path),
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker_server", str(theirs.fileno()), str(os.getpid())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env=environment,
            start_new_session=True,  # Ctrl-C is for the caller, which then ends what it started.
        )
    return process, ours


POOL = _Pool()
atexit.register(POOL.close)
os.register_at_fork(after_in_child=POOL.forget)


def call(function: Callable[..., T], *args: Any, cpu_limit: float, kind: str = "") -> T:
    """Run `function` in a worker. Raises TimeoutError past the limit, and WorkerError if it fails."""
    with _borrowed(kind, STARTUP_LIMIT) as worker:
        if not worker.started:
            raise ChildProcessError(NOT_STARTED)
        worker.submit(function, *args)
        if not worker.finished_in_cpu_time(cpu_limit):
            raise TimeoutError(f"no result after {cpu_limit:g} s of CPU time")
        return cast(T, worker.result())


def call_within(seconds: float, function: Callable[..., T], *args: Any) -> T:
    """As `call`, with a limit on wall time that covers the worker's start-up too."""
    deadline = time.monotonic() + seconds
    with _borrowed("", seconds) as worker:
        if worker.started:
            worker.submit(function, *args)
        if not (worker.started and worker.finished(deadline - time.monotonic())):
            raise TimeoutError(f"no result after {seconds:g} s")
        return cast(T, worker.result())


@contextlib.contextmanager
def _borrowed(kind: str, wait: float) -> Iterator[Worker]:
    worker = POOL.acquire(kind)
    try:
        try:
            worker.ready(wait)
        except WorkerError as error:
            raise ChildProcessError(NOT_STARTED) from error
        yield worker
    finally:
        POOL.release(worker)
