"""From a method's raw result to an answer that may be returned: tidy, real where it can be, continuous, verified."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import sympy
from sympy import Expr, Symbol

from lit_symrank.integration.real_forms import with_real_logarithms, without_imaginary_unit
from lit_symrank.integration.repair import repair
from lit_symrank.integration.tidy import tidy
from lit_symrank.integration.verifier import Verdict, verify


class Finished(NamedTuple):
    answer: Expr | None
    detail: str = ""
    """Why there is none."""


@lru_cache(maxsize=64)  # Methods often agree.
def finish(f: Expr, raw: Expr, x: Symbol) -> Finished:
    """The best form of `raw` that passes the verifier."""
    # Most numerical libraries know nothing of SymPy's Riemann surface.
    raw = raw.replace(sympy.exp_polar, sympy.exp).replace(sympy.polar_lift, lambda z: z)
    verdict = Verdict()
    for form in _forms(f, raw, x):
        answer, verdict = _verified(f, form, x)
        if answer is not None:
            return Finished(answer)
    return Finished(None, verdict.detail)


def _forms(f: Expr, raw: Expr, x: Symbol) -> Iterator[Expr]:
    """Forms with the same derivative, the most wanted first."""
    tidied = tidy(raw, x)
    if tidied.has(sympy.I) and not f.has(sympy.I):
        real = without_imaginary_unit(raw, x)
        if real is not None:
            yield tidy(real, x)
    yield tidied
    if tidied != raw:
        yield raw  # Merging logarithms, say, can move a branch cut.


def _verified(f: Expr, form: Expr, x: Symbol) -> tuple[Expr | None, Verdict]:
    verdict = verify(f, form, x)
    if x.is_real and not verdict.real and verdict.fault in (None, "jumps"):
        real = with_real_logarithms(form, x)
        if real != form:
            second = verify(f, real, x)
            if second.real or (not verdict and second.fault in (None, "jumps")):
                form, verdict = real, second
    if verdict.fault == "jumps":
        return repair(f, form, x, verdict), verdict
    return (form if verdict else None), verdict
