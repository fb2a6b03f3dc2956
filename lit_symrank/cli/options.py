"""Options that several subcommands share."""

import argparse
import runpy
from pathlib import Path

# A parser, or a group of its options.
Options = argparse._ActionsContainer


def add_engines(parser: Options) -> None:
    parser.add_argument(
        "--engines",
        type=_engine_names,
        default="auto",
        metavar="NAMES",
        help="some of fricas,maxima,giac; none; or auto, the default, for those on the PATH",
    )


def _engine_names(text: str) -> str | list[str]:
    return text if text == "auto" else [name for name in text.replace(",", " ").split() if name != "none"]


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=positive_integer, help="how many cores to use; default: all")


def add_json(parser: Options) -> None:
    parser.add_argument("--json", action="store_true", help="print each result as a line of JSON")


def add_search_limits(parser: Options, usual_limit: str) -> None:
    parser.add_argument(
        "--clause_limit",
        type=positive_integer,
        metavar="N",
        help=f"the most clauses to process; default: {usual_limit}",
    )
    parser.add_argument(
        "--literal_comparison", choices=("Normal", "TFOEqMin", "TFOEqMax"), default="Normal", help="E's own option"
    )
    parser.add_argument(
        "--queues",
        choices=("layered", "plain"),
        default="layered",
        help="choose clauses by weight and depth, the default, or by weight and age",
    )


def add_plugins(parser: Options) -> None:
    parser.add_argument(
        "--plugin", type=Path, action="append", default=[], metavar="FILE.py", help="run this file to register methods"
    )


def load_plugins(paths: list[Path]) -> None:
    for path in paths:
        # Under a name that cannot be imported, its functions are sent to workers whole.
        runpy.run_path(str(path), run_name="<plugin>")


def positive_integer(text: str) -> int:
    if not text.strip().isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text.strip()!r}")
    return int(text)


def positive_seconds(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not {text.strip()!r}")
    return float(text)


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"expected a number from 0 to 1, not {text.strip()!r}")
    return float(text)
