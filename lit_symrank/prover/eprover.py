"""Runs the E prover: to turn a problem into clauses, and to search for a proof."""

import math
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from lit_symrank.errors import InputError
from lit_symrank.prover.problems import Problem
from lit_symrank.prover.survey import library, survey

PROVED = frozenset({"Theorem", "Unsatisfiable", "ContradictoryAxioms"})
REFUTED = frozenset({"CounterSatisfiable", "Satisfiable"})
MEMORY_MEGABYTES = 2048

_OUT_OF_RESOURCES = "ResourceOut"
_STATUS = re.compile(r"^[#%] SZS status (\w+)", re.MULTILINE)
_PROCESSED = re.compile(r"^[#%] Processed clauses\s*: (\d+)", re.MULTILINE)
_PROOF = re.compile(r"^[#%] SZS output start CNFRefutation\n(.*?)^[#%] SZS output end", re.MULTILINE | re.DOTALL)
_PLACE = re.compile(r"(?:eprover: )?(.*?):(\d+):\(Column (\d+)\):\s*(.*)")
_EXPECTATION = re.compile(r"\(just read ('.*?')\): .* expected, but .* read\s*")


class Search(NamedTuple):
    """What one run of E came to. `processed` is None if E was stopped before it could say."""

    status: str
    processed: int | None
    output: str

    @property
    def proof(self) -> str | None:
        found = _PROOF.search(self.output)
        return found[1] if found else None


@cache
def executable() -> str:
    if (path := shutil.which("eprover")) is None:
        raise InputError(
            "the E prover is not on the PATH: install it with `apt-get install eprover` or `brew install eprover`"
        )
    return path


def version() -> str:
    return subprocess.run([executable(), "--version"], capture_output=True, text=True).stdout.strip()


def reading_options(problem: Problem) -> list[str]:
    """An untyped problem may use numerals as plain constants, as Mizar's do."""
    return ["--tstp-format"] if survey(problem).typed else ["--tstp-format", "--free-numbers"]


def clausify(problem: Problem, reading: Sequence[str], seconds: float) -> str | None:
    """The problem's clauses, one a line, given its `reading_options`. None if E ran out of time or memory."""
    done = _run(problem, [*reading, "--cnf", "--no-preprocessing"], seconds)
    if done.status == _OUT_OF_RESOURCES:
        return None
    return "".join(f"{line}\n" for line in done.output.split("\n") if line.startswith(("cnf(", "tcf(")))


def search(problem: Problem, options: Sequence[str], seconds: float) -> Search:
    """E turns the problem into clauses again, naming new symbols as before, so that its proof is of the problem."""
    return _run(problem, [*options, "--print-statistics"], seconds)


def _run(problem: Problem, options: Sequence[str], seconds: float) -> Search:
    whole = math.ceil(seconds)  # E counts no finer.
    limits = [f"--soft-cpu-limit={whole}", f"--cpu-limit={whole + 1}", f"--memory-limit={MEMORY_MEGABYTES}"]
    try:
        done = subprocess.run(
            [executable(), "--silent", *limits, *options],
            input=problem.text + "\n",
            cwd=problem.folder or library(),
            env=os.environ | {"TPTP": str(library() or "")},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=10 * whole + 10,  # Waiting for a file that it includes uses no CPU time.
        )
    except subprocess.TimeoutExpired:
        return Search(_OUT_OF_RESOURCES, None, "")
    status, processed = _STATUS.search(done.stdout), _PROCESSED.search(done.stdout)
    if status is None:
        raise InputError(_complaint(problem.name, done))
    return Search(status[1], int(processed[1]) if processed else None, done.stdout)


def _complaint(name: str, done: subprocess.CompletedProcess[str]) -> str:
    lines = [line.removeprefix("# ").strip() for line in done.stderr.splitlines() if line.strip()]
    if not lines:
        return f"{name}: E stopped with status {done.returncode}; the problem may be nested too deeply"
    if (place := _PLACE.fullmatch(lines[0])) is None:
        return f"{name}: {lines[0].removeprefix('eprover: ')[:300]}"
    where = name if place[1] == "<stdin>" else f"{name}: {place[1]}"
    # E lists every kind of token that it would have taken.
    cause = f"did not expect {found[1]}" if (found := _EXPECTATION.fullmatch(place[4])) else place[4]
    return f"{where}, line {place[2]}, column {place[3]}: {cause[:300]}"
