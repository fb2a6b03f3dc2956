import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a run's folder, or a folder of them")
    parser.add_argument(
        "--output", type=Path, default=Path("report"), help="a folder for index.html and the figures, or NAME.html"
    )
    parser.add_argument("--part", choices=["test", "validate"], help="the rows to report; test, if the runs have them")


def run(args: argparse.Namespace) -> int:
    from lit_symrank.reports.page import write_report

    print(write_report(args.runs, args.output, args.part))
    return 0
