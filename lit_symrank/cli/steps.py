"""`steps`: a derivation, as text, LaTeX or JSON."""

import argparse
import json
from pathlib import Path

from lit_symrank.api.steps import steps
from lit_symrank.cli.options import add_json, positive_integer
from lit_symrank.cli.problem import add_problem, problem_of
from lit_symrank.integration.rules.search import MAX_NODES
from lit_symrank.integration.rules.step import Step


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem(parser)
    parser.add_argument(
        "--max_nodes", type=positive_integer, default=MAX_NODES, help="how many rules to try; default: %(default)s"
    )
    parser.add_argument("--ckpt_path", type=Path, metavar="FILE.onnx", help="a rule ranker of your own")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--latex", action="store_true", help="print LaTeX")
    add_json(formats)


def run(args: argparse.Namespace) -> int:
    """The exit status is 1 if no derivation was found."""
    found = steps(*problem_of(args.integrand, args.variable, args.assume), args.timeout, args.max_nodes, args.ckpt_path)
    solved = found.antiderivative is not None
    if args.json:
        result = {"integrand": str(found.integrand), "variable": str(found.variable), "solved": solved}
        result |= {
            "answer": str(found.antiderivative) if solved else None,
            "nodes": found.nodes,
            "failure": found.failure,
        }
        print(json.dumps(result | {"step": found.root and _record(found.root)}))
    else:
        print(found.latex() if args.latex else found)
    return 0 if solved else 1


def _record(step: Step) -> dict[str, object]:
    formulas = ("integrand", "variable", "expression", "remaining", "answer")
    return {
        "rule": step.rule,
        **{name: None if (value := getattr(step, name)) is None else str(value) for name in formulas},
        "other_part": step.other_part and _record(step.other_part),
        "substeps": [_record(substep) for substep in step.substeps],
    }
