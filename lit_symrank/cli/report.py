import argparse
import json
from pathlib import Path

from lit_symrank.cli.options import add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a run's folder, or a folder of them")
    parser.add_argument(
        "--output", type=Path, default=Path("report"), help="a folder for index.html and the figures, or NAME.html"
    )
    parser.add_argument("--part", choices=["test", "validate"], help="the rows to report; test, if the runs have them")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from lit_symrank.reports.page import write_report

    page = write_report(args.runs, args.output, args.part)
    print(json.dumps({"report": str(page)}) if args.json else page)
    return 0
