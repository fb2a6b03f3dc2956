"""What a worker is asked to do. The caller imports this only to name the functions, so its imports are lazy."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Literal

import sympy
from sympy import Expr, Symbol

from lit_symrank.errors import InputError
from lit_symrank.expr.size import dag_size
from lit_symrank.integration.engines import ENGINES
from lit_symrank.integration.floats import rationalise, with_floats_of
from lit_symrank.integration.registry import Method, methods
from lit_symrank.integration.workers import cpu_seconds

Status = Literal["solved", "declined", "timeout", "error", "rejected"]


@dataclass(frozen=True)
class Attempt:
    """What one method made of one integrand."""

    method: str
    status: Status
    answer: Expr | None = None
    """Verified, and there only if the status is "solved"."""
    size: int | None = None
    """The number of distinct subexpressions of the answer."""
    seconds: float = 0.0
    """The method's CPU time. For a timeout, a lower bound on what it needs."""
    checking_seconds: float = 0.0
    """CPU time spent tidying, verifying and repairing its answer."""
    detail: str = ""
    """Why the answer was rejected, or what the error was."""


def run_attempt(method: Method | str, integrand: Expr, x: Symbol) -> Attempt:
    """Run a method, given by name if it is built in, and verify its answer."""
    from lit_symrank.integration.finish import finish

    if isinstance(method, str):
        method = ENGINES[method].method if method in ENGINES else methods()[method]
    exact = rationalise(integrand)
    started = cpu_clock()
    raw = method(exact, x)
    solved = cpu_clock()
    seconds = max(solved - started, 0.0)
    if raw is None or (raw := sympy.sympify(raw, strict=True)).has(sympy.Integral):
        return Attempt(method.name, "declined", seconds=seconds)
    answer, detail = finish(exact, raw, x)
    if answer is None:
        return Attempt(method.name, "rejected", None, None, seconds, cpu_clock() - solved, detail)
    answer = with_floats_of(integrand, answer)
    return Attempt(method.name, "solved", answer, dag_size(answer), seconds, cpu_clock() - solved)


def cpu_clock() -> float:
    """CPU seconds used by this process and its engines."""
    running = [engine.process for engine in ENGINES.values() if engine.process and engine.process.returncode is None]
    return time.process_time() + sum(cpu_seconds(process.pid) for process in running)


def warm_up() -> None:
    """Load once, before any fork, what each worker would otherwise load on its first call."""
    from lit_symrank.integration.rules.derive import derive

    for module in ("heurisch", "manualintegrate", "meijerint", "prde", "rde", "risch"):
        import_module(f"sympy.integrals.{module}")
    x = Symbol("x")
    samples = (x * sympy.sin(x), 1 / (x**2 + 2))
    with suppress(InputError):  # `steps` reports a SymPy whose rules it cannot drive.
        for sample in samples:
            derive(sample, x)
    for name, method in methods().items():
        if not name.startswith("sympy"):
            for sample in samples:
                with suppress(Exception):  # A faulty method fails its own attempts, not the server.
                    if method.applies(sample, x):
                        run_attempt(name, sample, x)


@cache
def warm_up_slow() -> None:
    """The same, for what can wait until the server is idle: SymPy's table of Meijer G-functions."""
    x = Symbol("x")
    sympy.integrate(sympy.exp(x), x, meijerg=True)
