"""`rank`: the order in which to try the methods."""

import argparse
import json
from pathlib import Path
from typing import Any

from lit_symrank import shipped
from lit_symrank.cli.options import add_json
from lit_symrank.errors import ExpressionError

# About as many nodes as ONNX Runtime scores in the time that torch takes to import.
_FEW_NODES = 40_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("expressions", nargs="+", metavar="EXPR", type=str.strip, help="in SymPy or Maple syntax")
    parser.add_argument(
        "--ckpt_path", type=Path, metavar="FILE", help="a checkpoint or an export; default: the shipped model"
    )
    parser.add_argument("--variable", help="of integration; by default x, or the only symbol")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from lit_symrank.portable import MAX_TOKENS, load_portable

    path = args.ckpt_path or shipped.PORTABLE_METHOD_RANKER
    ranker = load_portable(path) if path.suffix.lower() == ".onnx" else _torch_ranker(path)
    trees = []
    for number, expression in enumerate(args.expressions, 1):
        try:
            trees.append(ranker.read(expression, args.variable))
        except ExpressionError as error:
            raise ExpressionError(f"expression {number}: {error}") from None
    lengths = [len(tree.tokens) for tree in trees]
    if args.ckpt_path is None and (sum(lengths) > _FEW_NODES or max(lengths) > MAX_TOKENS):
        ranker = _torch_ranker(None)
    for expression, methods in zip(args.expressions, ranker.rank_trees(trees), strict=True):
        record = {"integrand": expression, "methods": methods}
        print(json.dumps(record) if args.json else f"{expression}\t{' '.join(methods)}")
    return 0


def _torch_ranker(path: Path | None) -> Any:
    from lit_symrank.api.ranker import Ranker

    return Ranker.load(path)
