"""Distinct samples from several generators, in an order that does not depend on how many cores make them."""

from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import count, cycle, islice

from lit_symrank.corpus.generators.sampling import GENERATORS, Recipe, Sample, sample
from lit_symrank.corpus.runner import usable_cores
from lit_symrank.errors import InputError
from lit_symrank.integration import workers

CPU_LIMIT = 5.0
"""Seconds for one draw. It is far above what a draw that succeeds takes, so the output does not hang on the clock."""
_MOST_MISSES = 2000


def generate(
    total: int,
    generators: Sequence[str] = tuple(GENERATORS),
    recipe: Recipe | None = None,
    jobs: int | None = None,
    outcomes: Counter[str] | None = None,
) -> Generator[Sample, None, None]:
    """`total` samples with distinct skeletons, taken from the generators in turn. `outcomes` counts the draws."""
    if unknown := [name for name in generators if name not in GENERATORS] or not generators:
        raise InputError(f"unknown generators {unknown}; choose from {', '.join(GENERATORS)}")
    jobs = jobs or usable_cores()
    outcomes = Counter() if outcomes is None else outcomes
    seen: set[tuple[str, ...]] = set()
    executor = ThreadPoolExecutor(jobs)
    try:
        ahead = 1 + (jobs - 1) * max(1, 16 // len(generators))
        streams = {name: _draws(executor, name, recipe or Recipe(), ahead) for name in generators}
        for name in islice(cycle(streams), total):
            for drawn in islice(streams[name], _MOST_MISSES):
                outcome = drawn if isinstance(drawn, str) else "repeated" if drawn.tokens in seen else "kept"
                outcomes[outcome] += 1
                if isinstance(drawn, Sample) and outcome == "kept":
                    seen.add(drawn.tokens)
                    yield drawn
                    break
            else:
                raise InputError(
                    f"{name} found nothing new in {_MOST_MISSES} draws; allow more tokens or ask for fewer"
                )
    finally:
        executor.shutdown(cancel_futures=True)


def _draws(executor: Executor, generator: str, recipe: Recipe, ahead: int) -> Iterator[Sample | str]:
    pending: deque[Future[Sample | str]] = deque()
    for index in count():
        pending.append(executor.submit(_draw, generator, index, recipe))
        if len(pending) >= ahead:
            yield pending.popleft().result()


def _draw(generator: str, index: int, recipe: Recipe) -> Sample | str:
    """A sample, or why there is none."""
    try:
        return workers.call(sample, generator, index, recipe, cpu_limit=CPU_LIMIT) or "unusable"
    except TimeoutError:
        return "timeout"
    except workers.WorkerError:
        return "error"
