"""Reads the clauses that E prints. It never recurses, so terms may be of any depth."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lit_symrank.errors import InputError

# Every signature starts with these two. All variables count as one symbol.
VARIABLE, EQUALITY = 0, 1

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|[^\s(),|~=!'"]+|!=|\S""")
# A typed clause declares its variables first.
_CLAUSE = re.compile(rf"(?:cnf|tcf)\(\w+, *(\w+), *(?:!\[(?:{_QUOTED}|[^]'\"])*\]:)?(.*)\)\.\s*(?:[#%] ?train\w+)?")
_END = ""
_PUNCTUATION = frozenset({*"(),|~=!'\"", "!=", _END})


class Literal(NamedTuple):
    """`atom` is in prefix order: symbols by their numbers, and the clause's variables as -1, -2 and so on."""

    positive: bool
    atom: list[int]


class Clause(NamedTuple):
    literals: list[Literal]
    from_conjecture: bool

    def symbols(self) -> list[int]:
        """Each occurrence of a symbol or a variable."""
        return [max(symbol, VARIABLE) for literal in self.literals for symbol in literal.atom]


class ClauseSet:
    """Clauses, and their symbols numbered in order of first appearance. Stored runs rely on that numbering.

    >>> found = ClauseSet("cnf(a, plain, (f(X1)=c|~p(X1))).")
    >>> found.names[2:], found.arities[2:], found.clauses[0].literals
    (['f', 'c', 'p'], [1, 0, 1], [Literal(positive=True, atom=[1, 2, -1, 3]), Literal(positive=False, atom=[4, -1])])
    """

    def __init__(self, text: str) -> None:
        self._numbers = {"$variable": VARIABLE, "$equal": EQUALITY}
        self._arities = {VARIABLE: 0, EQUALITY: 2}
        self.clauses = list(self._read(text))
        self.typed = text.startswith("tcf(") or "\ntcf(" in text
        self.names = list(self._numbers)
        self.arities = [self._arities[symbol] for symbol in range(len(self.names))]

    def symbols_in(self, text: str) -> list[list[int]]:
        """`Clause.symbols` of clauses that were derived from these, less any symbol that E has added."""
        return [[symbol for symbol in clause.symbols() if symbol < len(self.names)] for clause in self._read(text)]

    def _read(self, text: str) -> Iterator[Clause]:
        for number, line in enumerate(text.split("\n"), 1):
            if not line.startswith(("cnf(", "tcf(")):
                continue
            try:
                if (found := _CLAUSE.fullmatch(line)) is None:
                    raise InputError("not a whole clause")
                literals = self._literals(_TOKEN.findall(found[2]))
            except InputError as error:
                raise InputError(f"line {number} of the clauses: {error}") from None
            if literals is not None:
                yield Clause(literals, found[1] == "negated_conjecture")

    def _literals(self, tokens: list[str]) -> list[Literal] | None:
        """None for the clause `$true`."""
        if tokens[:1] == ["("] and tokens[-1] == ")":
            tokens = tokens[1:-1]
        if tokens in (["$true"], ["$false"]):
            return None if tokens == ["$true"] else []
        tokens.append(_END)
        literals, at = [], 0
        variables: dict[str, int] = {}
        while True:
            atom: list[int] = []
            positive = tokens[at] != "~"
            at = self._term(tokens, at + (not positive), variables, atom)
            if tokens[at] in ("=", "!="):
                positive ^= tokens[at] == "!="
                atom.insert(0, EQUALITY)
                at = self._term(tokens, at + 1, variables, atom)
            elif atom[0] < 0:
                raise InputError("a variable stands for a whole literal")
            literals.append(Literal(positive, atom))
            if tokens[at] == _END:
                return literals
            if tokens[at] != "|":
                raise InputError(f"expected |, not {tokens[at]!r}")
            at += 1

    def _term(self, tokens: list[str], at: int, variables: dict[str, int], prefix: list[int]) -> int:
        """Add to `prefix` the term that starts at `at`, and return where it ends."""
        unclosed: list[list[int]] = []
        while True:
            name, at = tokens[at], at + 1
            if name in _PUNCTUATION:
                raise InputError(f"expected a term, not {name or 'the end'!r}")
            if name[0].isupper() or name[0] == "_":
                prefix.append(variables.setdefault(name, -1 - len(variables)))
            else:
                prefix.append(symbol := self._numbers.setdefault(name, len(self._numbers)))
                if tokens[at] == "(":
                    unclosed.append([symbol, 1])
                    at += 1
                    continue
                self._declare(symbol, 0)
            while unclosed and tokens[at] == ")":
                self._declare(*unclosed.pop())
                at += 1
            if not unclosed:
                return at
            if tokens[at] != ",":
                raise InputError(f"expected a comma or a closing bracket, not {tokens[at] or 'the end'!r}")
            unclosed[-1][1] += 1
            at += 1

    def _declare(self, symbol: int, arity: int) -> None:
        if self._arities.setdefault(symbol, arity) != arity:
            raise InputError(f"{list(self._numbers)[symbol]} has {arity} arguments here, and another number elsewhere")
