"""One computer algebra system, kept running by the process that first calls it."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping

import sympy
from sympy import Basic, Expr, Symbol
from sympy.core.function import AppliedUndef

from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration.engines.dialects import ANSWER, DONE, Dialect
from lit_symrank.integration.registry import Method

_UNSOLVED = re.compile(r"\b(integra(te|l)|failed|potentialPole|undef|infinity|rootOf|rootof|Error)\b")


class Engine:
    """It has no time limit of its own: call it in a worker."""

    def __init__(self, dialect: Dialect) -> None:
        self.name, self._dialect = dialect.name, dialect
        self.method = Method(self.name, self.solve, self.applies)
        self.process: subprocess.Popen[str] | None = None

    @property
    def installed(self) -> bool:
        return shutil.which(self._dialect.command[0]) is not None

    def version(self) -> str:
        """The first version number that the program prints about itself."""
        command = [self._dialect.command[0], "--version"]
        text = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60).stdout
        return next(iter(re.findall(r"\d+\.\d+[.\d]*", text)), "unknown")

    def start(self) -> None:
        """Start the program if it is not running, and have it load its integrator."""
        if self.process is None or self.process.poll() is not None:
            self.process = subprocess.Popen(
                self._dialect.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                # FriCAS and Maxima run start-up files that they find in the current folder.
                cwd=os.path.abspath(os.sep),
                env=os.environ | {"TERM": "dumb", "LC_ALL": "C"},
                encoding="ascii",
                errors="replace",
            )
            self._ask(self._dialect.preamble)
            x = Symbol("x")
            self.answers(x * sympy.sin(x) + sympy.sqrt(1 + x**2), x)

    def applies(self, f: Expr, x: Symbol) -> bool:
        try:
            self._write(f, dict.fromkeys(f.atoms(Symbol), ""))
        except (KeyError, IndexError):
            return False
        return True

    def solve(self, f: Expr, x: Symbol) -> Expr | None:
        answers = self.answers(f, x)
        if len(answers) < 2:
            return answers[0] if answers else None
        from lit_symrank.integration.verifier import verify

        # FriCAS offers one answer for each sign of a parameter, and usually one of them holds for both.
        ranks = {None: 0, "jumps": 1}
        return min(answers, key=lambda answer: ranks.get(verify(f, answer, x).fault, 2))

    def answers(self, f: Expr, x: Symbol) -> list[Expr]:
        """What the engine says, unverified."""
        self.start()
        # Users' names could be the engine's keywords, constants or commands.
        parameters = sorted(f.free_symbols - {x}, key=sympy.default_sort_key)
        names = {x: "xx"} | {symbol: f"pp{index}" for index, symbol in enumerate(parameters)}
        facts = [
            self._dialect.fact.format(symbol=name, relation=">" if symbol.is_nonnegative else "<")
            for symbol, name in names.items()
            if symbol.is_nonnegative or symbol.is_nonpositive
        ]
        text = self._ask(
            self._dialect.request.format(
                integrand=self._write(f, names), variable="xx", facts=" ".join(facts), symbols=",".join(names.values())
            )
        )
        if not text or _UNSOLVED.search(text):
            return []
        symbols = {name: symbol for symbol, name in names.items()}
        symbols |= {name: value for value, name in self._dialect.constants.items()}
        read = parse_sympy(self._dialect.normalise(text), symbols=symbols, functions=self._dialect.reads)
        answers = read if isinstance(read, sympy.Tuple) else [read]
        return [answer for answer in answers if not answer.has(AppliedUndef) and answer.free_symbols <= names.keys()]

    def _ask(self, commands: str) -> str:
        assert self.process
        assert self.process.stdin
        assert self.process.stdout
        self.process.stdin.write(commands + self._dialect.done)
        self.process.stdin.flush()
        answer = ""
        for line in self.process.stdout:
            if DONE in line:
                return answer
            answer = line.partition(ANSWER)[2].strip() or answer
        raise ChildProcessError(f"{self.name} stopped with status {self.process.wait()}")

    def _write(self, node: Basic, names: Mapping[Symbol, str]) -> str:
        if node.is_Symbol:
            return names[node]
        if node.is_Rational:
            return f"({node.p})" if node.q == 1 else f"({node.p}/{node.q})"
        if not node.args:
            return self._dialect.constants[node]
        # Giac 1.9 integrates `u^(-1/2)` as if it were `u^(1/2)`.
        if node.is_Pow and node.exp.is_Rational and (node.exp < 0 or node.exp.q == 2):
            base, power = self._write(node.base, names), abs(node.exp)
            raised = f"sqrt({base})^{power.p}" if power.q == 2 else f"{base}^({power})"
            return f"(1/{raised})" if node.exp < 0 else f"({raised})"
        args = [self._write(arg, names) for arg in node.args]
        if node.is_Add or node.is_Mul or node.is_Pow:
            return "(" + ("+" if node.is_Add else "*" if node.is_Mul else "^").join(args) + ")"
        template = self._dialect.writes[type(node).__name__]
        if isinstance(node, AppliedUndef) or template.count("{}") != len(args):
            raise KeyError(node.func)
        return template.format(*args)
