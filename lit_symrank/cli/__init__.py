"""The command line. Each subcommand is a module of this package, imported only when it is run."""

import argparse
import io
import logging
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from lit_symrank.errors import InputError, explained

PROGRAM = "python -m lit_symrank"

# Parsed by LightningCLI.
TRAINER_COMMANDS = {
    "fit": "train a ranker",
    "validate": "score a checkpoint on the validation rows",
    "test": "score a checkpoint on the test rows",
    "predict": "rank the methods for every row of a file",
}
# Each module has `add_arguments(parser)` and `run(args) -> int`.
COMMANDS = {
    "rank": "print the order in which to try the methods on each expression",
    "export": "write a checkpoint as one small file, or as ONNX",
    "report": "write an HTML page that compares runs",
    "sweep": "run a grid sweep file on this machine, without W&B",
    "integrate": "integrate an expression and verify the answer",
    "steps": "integrate an expression rule by rule, and show the steps",
    "prove": "prove TPTP problems with E, under learned advice",
    "generate": "make integrands to label",
    "label": "try the candidates on integrands or problems, to make training data",
}
_USE_WORKERS = ("integrate", "steps", "generate")

_NEGATED_EXPRESSION = re.compile(r"-(?!-|h$).+", re.DOTALL)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand and return the exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # What we write, we must be able to read.
    logger, handler = logging.getLogger("lit_symrank"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        return _dispatch(arguments)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"error: {explained(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(handler)


def _dispatch(arguments: list[str]) -> int:
    parser = _Parser(prog=PROGRAM, description="Learn which symbolic algorithm to try first.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in (TRAINER_COMMANDS | COMMANDS).items():
        subparsers.add_parser(name, help=summary)
    command = parser.parse_args(arguments[:1]).command

    if command in TRAINER_COMMANDS:
        from lit_symrank.training.cli import run

        run(arguments)
        return 0

    if command in _USE_WORKERS and not {"-h", "--help"} & set(arguments):
        from lit_symrank.integration.workers import POOL

        POOL.start()  # Its server and this process then import SymPy at the same time.
    module = import_module(f"{__name__}.{command}")
    subparser = _Parser(prog=f"{PROGRAM} {command}", description=COMMANDS[command])
    module.add_arguments(subparser)
    # All our flags are long, so `-x+1` is a value. A leading space is how argparse is told so.
    values = [f" {word}" if _NEGATED_EXPRESSION.fullmatch(word) else word for word in arguments[1:]]
    args, unknown = subparser.parse_known_intermixed_args(values)
    if unknown and "passed_on" not in args:
        subparser.error(f"unrecognized arguments: {' '.join(unknown)}")
    args = argparse.Namespace(**{name: _as_typed(value) for name, value in vars(args).items()})
    args.passed_on = unknown
    return int(module.run(args))


def _as_typed(value: object) -> object:
    if isinstance(value, list):
        return list(map(_as_typed, value))
    return Path(str(value)[1:]) if isinstance(value, Path) and str(value).startswith(" -") else value
