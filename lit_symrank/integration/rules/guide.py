"""Orders for the search: a trained ranker's, or one fixed list."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, log
from pathlib import Path

from sympy import Expr, Symbol

from lit_symrank.errors import ExpressionError, InputError
from lit_symrank.expr.tree import marked_tree, to_tree
from lit_symrank.integration.rules.catalogue import CHOICES
from lit_symrank.integration.rules.step import Move
from lit_symrank.portable import MAX_TOKENS, load_portable

_DOUBTED = log(0.1)
"""Log-odds of success below which a move is left out of the search's first round."""


@dataclass(frozen=True)
class FixedOrder:
    names: Sequence[str]

    def __call__(self, f: Expr, x: Symbol, moves: list[Move]) -> list[Move]:
        return sorted(moves, key=lambda move: self.names.index(move.name) if move.name in self.names else inf)


@dataclass(frozen=True)
class Guide:
    """The moves predicted to work, quickest first; then the rest, likeliest first."""

    path: Path

    @classmethod
    def checked(cls, path: Path) -> "Guide":
        if path.suffix.lower() != ".onnx":
            raise InputError(f"{path}: the search needs ONNX: export --ckpt_path {path.name} --output rules.onnx")
        names = load_portable(path).methods
        if sum(name in CHOICES for name in names) <= len(names) / 2:  # A few methods are named as rules are.
            raise InputError(f"{path}: does not rank rules; train one on what `label --task rules` writes")
        return cls(path)

    def __call__(self, f: Expr, x: Symbol, moves: list[Move]) -> list[Move]:
        model = load_portable(self.path)
        # A move with an application expression is scored on the integrand with that expression marked.
        expressions = list(dict.fromkeys(move.expression for move in moves))
        try:
            tree = to_tree(f, x)
            if len(tree.tokens) > MAX_TOKENS:
                return FixedOrder(model.fixed_order)(f, x, moves)
            trees = [tree if each is None else marked_tree(tree, to_tree(each, x)) for each in expressions]
        except ExpressionError:
            return moves
        outputs, passing = model.outputs(trees), log(model.threshold / (1 - model.threshold))

        def promise(move: Move) -> tuple[bool, float]:
            if move.name not in model.methods:
                return False, _DOUBTED
            at = expressions.index(move.expression), model.methods.index(move.name)
            passes = bool(outputs.solves[at] >= passing)
            return passes, float((outputs.scores if passes else outputs.solves)[at])

        promises = sorted(((promise(move), move) for move in moves), key=lambda pair: pair[0], reverse=True)
        return [move._replace(doubted=not passes and odds < _DOUBTED) for (passes, odds), move in promises]
