"""Derives every integrand of a file, and stores how each move that was open along the way would have done."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import pyarrow.compute as pc

from lit_symrank.corpus.harvested import MOVES
from lit_symrank.corpus.integrands import Integrand
from lit_symrank.corpus.runner import open_runner
from lit_symrank.corpus.shards import open_shards
from lit_symrank.corpus.tally import IntegrandTally, Tally, software
from lit_symrank.integration import pickling, workers
from lit_symrank.integration.rules.search import Order
from lit_symrank.integration.rules.stock import stock_rules
from lit_symrank.integration.rules.trials import Trial, trials

_MOVES_PER_INTEGRAND = 60
"""What its time limit allows for, should a rule hang where the search cannot stop it."""


def harvest(
    path: Path,
    output: Path,
    order: Order,
    *,
    limit: float,
    jobs: int | None = None,
    scheduler: str | None = None,
    warn: Callable[[str], object] = lambda message: None,
) -> Tally:
    """Harvest the integrands of `path` that the folder `output` lacks. `order` guides the search below each move.

    One that was not solved is tried again only under a higher limit.
    """
    stock_rules()  # A SymPy that cannot be driven is reported here, and not stored as many failures.
    tally = IntegrandTally(path, warn)
    integrands, shared = tally.read(), {"limit_seconds": limit, "software": software()}
    with open_shards(output, MOVES) as writer:
        stored = MOVES.read(MOVES.shards(output), ["problem", "split", "status", "limit_seconds"])
        stored = stored.filter(pc.field("status").is_valid() | (pc.field("limit_seconds") >= limit))
        done = {tuple(each.values()) for each in stored.group_by(["problem", "split"]).aggregate([]).to_pylist()}
        left = [each for each in integrands if (each.key, each.split) not in done]

        def tasks() -> Iterator[tuple[Integrand, bytes]]:
            return ((integrand, pickling.dumps((f, x))) for integrand, f, x in tally.parsed(left))

        with (
            tally.progress(len(integrands), len(left)) as progress,
            open_runner(jobs, scheduler) as runner,
            closing(runner.results(partial(_trials, order, limit), tasks())) as results,
        ):
            for integrand, found in results:
                about = {"problem": integrand.key, "row": integrand.row, "source": integrand.source}
                about |= {"split": integrand.split} | shared
                writer.append([about | trial._asdict() for trial in found] or [about])
                tally.statuses.update([trial.status for trial in found] or ["with no derivation"])
                tally.method_seconds += sum(trial.seconds or 0 for trial in found)
                progress.update()
    return tally


def _trials(order: Order, limit: float, task: tuple[Integrand, bytes]) -> tuple[Integrand, list[Trial]]:
    integrand, problem = task
    try:
        arguments = *pickle.loads(problem), order, limit
        return integrand, workers.call(trials, *arguments, cpu_limit=_MOVES_PER_INTEGRAND * limit)
    except (TimeoutError, workers.WorkerError):
        return integrand, []
