import argparse
import json

from lit_symrank.errors import ExpressionError
from lit_symrank.expr import to_tree


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("expressions", nargs="+", metavar="EXPR", type=str.strip, help="in SymPy or Maple syntax")
    parser.add_argument("--ckpt_path", metavar="FILE", help="a checkpoint or an export; default: the shipped model")
    parser.add_argument("--variable", help="of integration; by default x, or the only symbol")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def run(args: argparse.Namespace) -> int:
    for number, expression in enumerate(args.expressions, 1):
        try:
            to_tree(expression, args.variable)
        except ExpressionError as error:
            raise ExpressionError(f"expression {number}: {error}") from None

    from lit_symrank.api.ranker import Ranker  # after the check above, as torch takes a second to import

    orders = Ranker.load(args.ckpt_path).rank(args.expressions, args.variable)
    for expression, methods in zip(args.expressions, orders, strict=True):
        print(
            json.dumps({"integrand": expression, "methods": methods})
            if args.json
            else f"{expression}\t{' '.join(methods)}"
        )
    return 0
