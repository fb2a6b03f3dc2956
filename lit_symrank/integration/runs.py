"""One attempt in progress, from the caller's side."""

from functools import lru_cache

from sympy import Expr, Float, Symbol

from lit_symrank.expr.size import dag_size
from lit_symrank.integration.engines import ENGINES
from lit_symrank.integration.floats import rationalise
from lit_symrank.integration.jobs import Attempt, run_attempt
from lit_symrank.integration.methods import BUILT_IN
from lit_symrank.integration.registry import Method
from lit_symrank.integration.workers import NOT_STARTED, POOL, STARTUP_LIMIT, Worker, WorkerError

# Every worker has these already.
SHIPPED = {method.name: method for method in (*BUILT_IN, *(engine.method for engine in ENGINES.values()))}


_MOST_NODES_WITH_FLOATS = 200


@lru_cache(maxsize=64)
def _exact(integrand: Expr) -> Expr | None:
    """None if replacing its floats, which evaluates it again, should be left to a worker that can be stopped."""
    return None if integrand.has(Float) and dag_size(integrand) > _MOST_NODES_WITH_FLOATS else rationalise(integrand)


def worker_kind(method: Method) -> str:
    return method.name if method.name in ENGINES and SHIPPED[method.name] is method else ""


def applies(method: Method, integrand: Expr, x: Symbol) -> bool:
    try:
        return (exact := _exact(integrand)) is None or method.applies(exact, x)
    except Exception as error:  # A user's method may fail in any way, and that is its result.
        raise WorkerError(f"{type(error).__name__}: {error}") from error


class Run:
    """A method at work on an integrand. It can be advanced a slice at a time, and must be closed."""

    def __init__(self, method: Method, integrand: Expr, x: Symbol) -> None:
        self.method = method
        self._problem = integrand, x
        self._worker: Worker | None = None
        self._wanted = self.started = False
        self.attempt: Attempt | None = None
        """The outcome, once there is one."""

    def start(self, wait: float) -> None:
        """Hand the problem to a worker, if the method applies and one is ready within `wait` seconds."""
        try:
            if self._worker is None and not applies(self.method, *self._problem):
                self.attempt = Attempt(self.method.name, "declined")
                return
            self._wanted = True
            worker = self._worker = self._worker or POOL.acquire(worker_kind(self.method))
            if worker.ready(wait):
                self.started = True
                shipped = SHIPPED.get(self.method.name) is self.method
                worker.submit(run_attempt, self.method.name if shipped else self.method, *self._problem)
        except WorkerError as error:
            self._fail(error)

    def advance(self, seconds: float, *, cpu_time: bool = False) -> None:
        """Let it run for up to `seconds` more, and pause it if it has not finished by then."""
        if self._worker is None or not self.started:
            return
        self._worker.resume()
        if not (self._worker.finished_in_cpu_time if cpu_time else self._worker.finished)(seconds):
            self._worker.pause()
            return
        try:
            self.attempt = self._worker.result()
        except WorkerError as error:
            self._fail(error)
        self.close()

    def _fail(self, error: WorkerError) -> None:
        self.attempt = Attempt(self.method.name, "error", seconds=self.cpu_seconds(), detail=str(error))
        self.close()

    @property
    def broken(self) -> bool:
        """Whether the method has had no chance to run, through no fault of its own."""
        return self._wanted and not self.started

    def cpu_seconds(self) -> float:
        return self._worker.cpu_seconds() if self._worker and self.started else 0.0

    def timed_out(self) -> Attempt:
        return Attempt(self.method.name, "timeout", seconds=self.cpu_seconds())

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            POOL.release(worker)


def run_with_cpu_limit(method: Method, integrand: Expr, x: Symbol, seconds: float) -> Attempt:
    """One attempt, limited in CPU time so that the result does not depend on how busy the machine is."""
    run = Run(method, integrand, x)
    try:
        run.start(STARTUP_LIMIT)
        if run.broken:
            raise ChildProcessError(f"{method.name}: {NOT_STARTED}")
        run.advance(seconds, cpu_time=True)
        return run.attempt or run.timed_out()
    finally:
        run.close()
