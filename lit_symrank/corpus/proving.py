"""Runs E several times on every problem, with other weights or precedences, and stores what each run showed."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lit_symrank.corpus.proof_runs import OTHER_CLAUSES, RUNS, Advice
from lit_symrank.corpus.runner import open_runner
from lit_symrank.corpus.shards import open_shards
from lit_symrank.corpus.tally import Tally
from lit_symrank.errors import InputError, explained
from lit_symrank.prover import eprover
from lit_symrank.prover.clauses import ClauseSet
from lit_symrank.prover.graph import Floats
from lit_symrank.prover.problems import Problem, ProblemFile
from lit_symrank.prover.strategy import (
    MAX_ORDERED_SYMBOLS,
    LiteralComparison,
    Queues,
    Strategy,
    cheapest_precedence,
    conjecture_weights,
    ordered_symbols,
)
from lit_symrank.prover.survey import survey

Record = dict[str, Any]

_WEIGHT_NOISE = 0.6
_COST_NOISE = 0.5
# Failures alone make no pair, and cost the most.
_FAILURES_BEFORE_GIVING_UP = 3


class _Task(NamedTuple):
    problem: Problem
    digest: str
    first_run: int
    proved: bool


@dataclass(frozen=True)
class Campaign:
    """What to try on each problem.

    Attributes:
        guide: A model, giving a problem's weights or costs. Its advice is tried first, and then noisy copies of it.
        guide_name: Tells one guide's runs from another's.
    """

    advice: Advice
    runs: int
    clause_limit: int
    seconds: float
    literal_comparison: LiteralComparison = "Normal"
    queues: Queues = "layered"
    seed: int = 0
    guide: Callable[[ClauseSet], Floats] | None = None
    guide_name: str = "none"

    @property
    def settings(self) -> str:
        limits = f"{self.clause_limit} {self.seconds:g}"
        return f"{self.guide_name} {self.seed} {limits} {self.literal_comparison} {self.queues}"

    def wants(self, run: int, proved: bool) -> bool:
        return run < self.runs and (proved or run < _FAILURES_BEFORE_GIVING_UP)

    def __call__(self, task: _Task) -> list[Record] | InputError:
        try:
            return list(self._records(task))
        except InputError as error:
            return error

    def _records(self, task: _Task) -> Iterator[Record]:
        problem, digest, run, proved = task
        reading = eprover.reading_options(problem)
        if (text := eprover.clausify(problem, reading, self.seconds)) is None:
            raise InputError(f"{problem.name}: E could not turn it into clauses within its limits")
        try:
            clauses = ClauseSet(text)
        except InputError as error:
            raise InputError(f"{problem.name}: {error}") from None
        if self.advice == "precedence" and len(ordered_symbols(clauses)) > MAX_ORDERED_SYMBOLS:
            raise InputError(f"{problem.name}: has more than {MAX_ORDERED_SYMBOLS} symbols to order")
        advised = self.guide(clauses) if self.guide else None
        about: Record = {"problem": digest, "name": problem.name, "clauses": text, "settings": self.settings}
        about |= {
            "clause_limit": self.clause_limit,
            "literal_comparison": self.literal_comparison,
            "queues": self.queues,
        }
        examples = ["--training-examples=3"] if self.advice == "weights" else []
        while self.wants(run, proved):
            random = np.random.default_rng(list(hashlib.sha256(f"{digest} {self.settings} {run}".encode()).digest()))
            strategy = self._strategy(clauses, advised, run, random)
            options = [*reading, *strategy.options(clauses), *examples]
            found = eprover.search(problem, options, self.seconds)
            record: Record = {"run": run, "status": found.status, "processed": found.processed}
            yield about | record | {"precedence": strategy.precedence} | _examples(clauses, found.output, random)
            run, proved = run + 1, proved or found.status in eprover.PROVED

    def _strategy(self, clauses: ClauseSet, advised: Floats | None, run: int, random: np.random.Generator) -> Strategy:
        plain = Strategy(literal_comparison=self.literal_comparison, clause_limit=self.clause_limit, queues=self.queues)
        noise = random.standard_normal(len(clauses.names), np.float32) * np.float32(run > 0)
        if self.advice == "weights":
            if advised is None and run == 0:
                return plain
            centre = conjecture_weights(clauses) if advised is None else advised
            return plain._replace(weights=centre * np.exp(_WEIGHT_NOISE * noise))
        if advised is None:
            return plain._replace(precedence=random.permutation(ordered_symbols(clauses)).tolist())
        return plain._replace(precedence=cheapest_precedence(clauses, advised + _COST_NOISE * advised.std() * noise))


def label_problems(
    files: Sequence[ProblemFile],
    output: Path,
    campaign: Campaign,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    warn: Callable[[str], object] = lambda message: None,
) -> Tally:
    """Make the runs that the folder `output` lacks. A problem that cannot be read is passed to `warn` and left out."""
    tally, shards, software = Tally(warn), RUNS[campaign.advice], {"software": eprover.version()}
    with open_shards(output, shards) as writer:
        stored = shards.read(shards.shards(output), ["problem", "settings", "status"]).to_pylist()
        ours = [each for each in stored if each["settings"] == campaign.settings]
        made = Counter(each["problem"] for each in ours)
        proved = {each["problem"] for each in ours if each["status"] in eprover.PROVED}
        tasks: dict[str, _Task] = {}
        for file in files:
            try:
                digest = survey(problem := file.read()).digest
            except (InputError, OSError) as error:
                tally.refuse(explained(error))
                continue
            tasks[digest] = _Task(problem, digest, made[digest], digest in proved)
        left = [task for task in tasks.values() if campaign.wants(task.first_run, task.proved)]
        with (
            tally.progress(len(tasks), len(left)) as progress,
            open_runner(jobs, scheduler) as runner,
            closing(runner.results(campaign, left)) as results,
        ):
            for records in results:
                if isinstance(records, InputError):
                    tally.refuse(str(records))
                else:
                    writer.append([record | software for record in records])
                    tally.statuses.update(record["status"] for record in records)
                progress.update()
    return tally


def _examples(clauses: ClauseSet, output: str, random: np.random.Generator) -> Record:
    """The processed clauses that the proof uses, and a sample of those that it does not."""
    lines = output.split("\n")
    proof, others = ([line for line in lines if line.endswith(mark)] for mark in ("trainpos", "trainneg"))
    sample = [others[number] for number in random.permutation(len(others))[:OTHER_CLAUSES]]
    return {"proof": clauses.symbols_in("\n".join(proof)), "others": clauses.symbols_in("\n".join(sample))}
