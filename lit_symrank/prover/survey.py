"""What a problem's text, with all that it includes, says about how far E can be trusted on it."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lit_symrank.errors import InputError
from lit_symrank.prover.problems import MAX_CHARACTERS, Problem, read_problem

# An opening with no end takes the rest of the line or text, so that no search starts again inside it.
_QUOTED_OR_COMMENT = re.compile(
    r"""('(?:[^'\\\n]|\\.)*+'?|"(?:[^"\\\n]|\\.)*+"?)|[%#].*|/\*(?s:.*?)(?:\*/|\Z)""",
)
_STATEMENT = re.compile(r"\b(fof|cnf|t[cfh]f)\s*\(\s*[\w']+\s*,\s*(\w+)")
_INCLUDE = re.compile(r"\binclude\s*\(\s*'(\d+)'\s*(,?)")
_NUMBER = re.compile(r"(?<![\w'])\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_INTERPRETED = re.compile(r"\$(?!(?:true|false|o|i|tType)\b)")
# E keeps an integer in 64 bits, and a real to six decimals.
_DIGITS, _DECIMALS = 15, 6
_MOST_FILES = 1000


class Survey(NamedTuple):
    """
    Attributes:
        models_hold: Whether E's failure to find a proof shows that there is none. It does not know that numerals and
            "objects" are distinct, that 'p' is p, or the meaning of arithmetic.
    """

    digest: str
    typed: bool
    models_hold: bool


class _Code(NamedTuple):
    """A file's text with no comments, and with each quoted word replaced by its place in `quoted`, as in '0'."""

    text: str
    quoted: list[str]
    partly_included: bool


def library() -> Path | None:
    """Where `include` looks second."""
    return Path(os.environ["TPTP"]).resolve() if os.environ.get("TPTP") else None


def survey(problem: Problem) -> Survey:
    """Refuses a problem on which E could report a proof of something else."""
    files = list(_files(problem))
    statements = [(found, file.partly_included) for file in files for found in _STATEMENT.findall(file.text)]
    if not statements:
        raise InputError(f"{problem.name}: holds no TPTP formula, such as fof(name, conjecture, p | ~p).")
    if (goals := sum(role in ("conjecture", "question") and not partly for (_, role), partly in statements)) > 1:
        raise InputError(f"{problem.name}: has {goals} conjectures, and E would prove just one; join them with &")
    formulas = _STATEMENT.sub("", "\n".join(file.text for file in files))
    numbers, quoted = set(_NUMBER.findall(formulas)), {word for file in files for word in file.quoted}
    for number in numbers:
        if float(number) >= 10**_DIGITS or _too_fine(number):
            kept = f"{_DIGITS} digits and {_DECIMALS} decimals"
            raise InputError(f"{problem.name}: E would round {number[:40]}, as it keeps only {kept}")
    needlessly_quoted = {word[1:-1] for word in quoted if word[0] == "'"}
    in_doubt = (
        len(numbers) + sum(word[0] == '"' for word in quoted) > 1
        or bool(_INTERPRETED.search(formulas))
        or bool(needlessly_quoted and needlessly_quoted.intersection(re.findall(r"[a-z]\w*", formulas)))
    )
    digest = hashlib.sha256(repr([problem.text, *files[1:]]).encode()).hexdigest()[:32]
    return Survey(digest, any(language[0] == "t" for (language, _), _ in statements), not in_doubt)


def _too_fine(number: str) -> bool:
    digits = re.split("[eE]", number)[0].replace(".", "").strip("0")
    value = float(number)
    return len(digits) > _DIGITS or round(value, _DECIMALS) != value or (value == 0) != (digits == "")


def _files(problem: Problem) -> Iterator[_Code]:
    pending, size = [(problem, False)], 0
    for count, (file, partly) in enumerate(pending):
        if count > _MOST_FILES or (size := size + len(file.text)) > MAX_CHARACTERS:
            most = f"{_MOST_FILES:,} files or {MAX_CHARACTERS:,} characters"
            raise InputError(f"{problem.name}: includes itself, or more than {most}")
        yield (code := _code(file.text, partly))
        for place, selection in _INCLUDE.findall(code.text):
            pending.append((_included(code.quoted[int(place)][1:-1], file, problem.name), partly or bool(selection)))


def _included(name: str, within: Problem, problem: str) -> Problem:
    for folder in filter(None, (within.folder, library())):
        if (folder / name).is_file():
            return read_problem(folder / name)
    cause = "is neither beside it nor in $TPTP" if within.folder else "is not in $TPTP; unpack the archive first"
    raise InputError(f"{problem}: includes {name[:200]}, which {cause}")


def _code(text: str, partly_included: bool) -> _Code:
    quoted: list[str] = []

    def replaced(found: re.Match[str]) -> str:
        if found[1] is None:
            return " "
        quoted.append(found[1])
        return f"'{len(quoted) - 1}'"

    return _Code(_QUOTED_OR_COMMENT.sub(replaced, text), quoted, partly_included)
