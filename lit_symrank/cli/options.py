"""Options that several subcommands share."""

import argparse


def add_engines(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engines",
        type=_engine_names,
        default="auto",
        metavar="NAMES",
        help="some of fricas,maxima,giac; none; or auto, the default, for those on the PATH",
    )


def _engine_names(text: str) -> str | list[str]:
    return text if text == "auto" else [name for name in text.replace(",", " ").split() if name != "none"]
