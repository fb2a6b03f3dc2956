"""A limit on work that, unlike a limit on time, cuts a computation at the same place in every run."""

import functools
import gc
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

from sympy.core import random as sympy_random

T = TypeVar("T")


class _Spent(BaseException):
    """Not an Exception, which SymPy might catch."""


@functools.cache
def _caches() -> list[Any]:
    gc.unfreeze()  # A worker's inherited objects are hidden from `get_objects`.
    found = [each for each in gc.get_objects() if isinstance(each, type(_caches)) and each is not _caches]
    gc.freeze()
    return [cache for cache in found if (cache.__module__ or "").startswith(("sympy", "lit_symrank"))]


def within_calls(most: int, work: Callable[[], T]) -> T | None:
    """What `work` returns, or None if it takes more Python calls than `most`, starting from empty caches."""
    for cache in _caches():
        cache.cache_clear()
    sympy_random.seed(0)  # SymPy tries its rules about assumptions in a random order.
    calls = 0

    def count(frame: FrameType, event: str, argument: object) -> None:
        nonlocal calls
        calls += 1
        if calls > most:
            raise _Spent

    before = sys.gettrace()
    try:
        sys.settrace(count)
        result = work()
    except _Spent:
        return None
    finally:
        sys.settrace(before)
    return result if calls <= most else None
