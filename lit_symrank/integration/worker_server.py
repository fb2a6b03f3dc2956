"""The process that forks workers (see `workers`), and what a worker does. Run as a module, never imported."""

import contextlib
import ctypes
import gc
import os
import pickle
import resource
import select
import signal
import socket
import sys
import warnings
from multiprocessing.connection import Connection

import psutil

from lit_symrank.integration.engines import ENGINES
from lit_symrank.integration.jobs import warm_up, warm_up_slow
from lit_symrank.integration.pickling import dumps
from lit_symrank.integration.workers import MEMORY_MEGABYTES

_SET_CHILD_SUBREAPER = 36


def serve(requests: socket.socket, parent: int) -> None:
    """Fork a worker for each connection received, until the parent goes, however it goes."""
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda _: None  # Like warnings, not for the caller's terminal.
    warm_up()
    gc.freeze()  # Or each worker's first collection would copy every page.
    if sys.platform == "linux":
        # Adopt the engines of killed workers: in a container, nobody else may be there to reap them.
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        while os.getppid() == parent:
            _reap(os.WNOHANG)
            if not select.select([requests], [], [], 0.5)[0]:
                warm_up_slow()
                continue
            _, descriptors, _, _ = socket.recv_fds(requests, 1, 1)
            if not descriptors:
                break
            with Connection(descriptors[0]) as connection:
                if os.fork() == 0:
                    _work(connection, requests)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for child in psutil.Process().children(recursive=True):
            for kill in (os.killpg, os.kill):
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    kill(child.pid, signal.SIGKILL)
        _reap(0)
        os._exit(0)  # Tearing SymPy down takes longer than the caller should wait.


def _reap(options: int) -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _work(connection: Connection, requests: socket.socket) -> None:
    requests.close()
    os.set_inheritable(connection.fileno(), False)
    os.setpgid(0, 0)  # So that one signal reaches its engine too.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # macOS refuses the limit, and so does a system whose own is lower.
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_MEGABYTES << 20,) * 2)
    try:
        kind = connection.recv()
        if kind:
            connection.send((True, ([os.getpid()], False)))
            ENGINES[kind].start()
        children = psutil.Process().children(recursive=True) if kind else []
        connection.send((True, ([os.getpid(), *(child.pid for child in children)], True)))
        while True:
            connection.send_bytes(_call(connection.recv_bytes()))
    finally:
        os.killpg(0, signal.SIGKILL)


def _call(message: bytes) -> bytes:
    try:
        function, args = pickle.loads(message)
        return dumps((True, function(*args)), as_is=True)
    except Exception as error:  # A method may fail in any way, and that is its result.
        return dumps((False, f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"))


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]))
