"""`generate`: verified (integrand, integral) pairs, as JSON Lines."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from lit_symrank.cli.options import add_jobs, add_json, positive_integer, share
from lit_symrank.corpus.generators import GENERATORS, Recipe, Sample, generate
from lit_symrank.corpus.tables import JSON_LINES_SUFFIXES
from lit_symrank.errors import InputError
from lit_symrank.files import atomic_path

FORMAT_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    default = "default: %(default)s"
    parser.add_argument("--count", type=positive_integer, default=1000, help=f"how many pairs; {default}")
    parser.add_argument("--output", type=Path, metavar="FILE.jsonl", help="default: standard output")
    parser.add_argument("--overwrite", action="store_true", help="replace the output file if it holds something else")
    parser.add_argument("--seed", type=int, default=Recipe.seed, help=default)
    parser.add_argument(
        "--generators", nargs="+", type=str.upper, choices=GENERATORS, default=list(GENERATORS), help="default: all"
    )
    parser.add_argument(
        "--symbolic", type=share, default=Recipe.symbolic, help=f"share of draws with symbolic coefficients; {default}"
    )
    parser.add_argument(
        "--special", type=share, default=Recipe.special, help=f"share of draws with special functions; {default}"
    )
    parser.add_argument(
        "--max_tokens", type=positive_integer, default=Recipe.max_tokens, help=f"the longest integrand; {default}"
    )
    add_jobs(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    output: Path | None = args.output
    if output and output.suffix.lower() not in JSON_LINES_SUFFIXES:
        raise InputError(f"{output}: the output is JSON Lines, so its name must end in .jsonl")
    if output and output.exists() and not args.overwrite and not _generated(output):
        raise InputError(f"{output}: exists and was not made by generate; pass --overwrite to replace it")
    recipe, outcomes = Recipe(args.seed, args.symbolic, args.special, args.max_tokens), Counter[str]()
    with closing(generate(args.count, args.generators, recipe, args.jobs, outcomes)) as samples:
        shown = tqdm(samples, total=args.count, unit="pair", smoothing=0.02, disable=None)
        if output is None:
            _write(shown, sys.stdout)
        else:
            with atomic_path(output) as scratch, scratch.open("w", encoding="utf-8") as stream:
                _write(shown, stream)
            print(json.dumps({"output": str(output), "draws": outcomes}) if args.json else output)
    print("draws: " + ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()), file=sys.stderr)
    return 0


def _generated(path: Path) -> bool:
    with path.open("rb") as stream:
        return all(line.startswith(b'{"integrand": ') and b'"format": ' in line for line in stream)


def _write(samples: Iterable[Sample], stream: TextIO) -> None:
    for sample in samples:
        record = {"integrand": sample.integrand, "variable": "x", "integral": sample.integral, "source": sample.source}
        print(json.dumps(record | {"group": sample.group, "format": FORMAT_VERSION}), file=stream)
