"""Runs the trials of a W&B grid file as `wandb agent` would, with no account or network."""

import argparse
import hashlib
import json
import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from lit_symrank.cli.options import add_json, positive_integer
from lit_symrank.corpus.runner import usable_cores
from lit_symrank.corpus.tables import open_text
from lit_symrank.errors import InputError

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a sweep file whose method is grid")
    parser.add_argument("--output", type=Path, default=Path("runs/sweep"), help="finished trials here are not rerun")
    parser.add_argument("--jobs", type=positive_integer, default=1, help="trials at a time, which share the cores")
    add_json(parser)
    parser.epilog = "Any other --name=value option, such as --data.path=DIR, goes to every trial's `fit`."
    parser.set_defaults(passed_on=[])


def run(args: argparse.Namespace) -> int:
    trials = [[*options, *args.passed_on] for options in read_grid(args.file)]
    environment = {"OMP_NUM_THREADS": str(max(1, usable_cores() // args.jobs)), **os.environ}
    failures = 0
    pool = ThreadPoolExecutor(args.jobs)
    try:
        results = pool.map(lambda options: _trial(options, args.output, environment), trials)
        for number, (options, result) in enumerate(zip(trials, results, strict=True), 1):
            label = " ".join(option.removeprefix("--") for option in options[: len(options) - len(args.passed_on)])
            if result is None:
                failures += 1
            elif args.json:
                print(json.dumps({"options": options, **result}), flush=True)
            else:
                name = next(name for name in ("exact_match", "pair_accuracy") if f"val/{name}" in result)
                score = f"validation {name.replace('_', ' ')} {result[f'val/{name}']:.1%}"
                print(f"{number}/{len(trials)} {score}  {label}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise InputError(f"{failures} of {len(trials)} trials failed")
    return 0


def read_grid(path: Path) -> list[list[str]]:
    """Each trial's options for `fit`: those in the file's command, then the grid's. The command itself is not run."""
    try:
        with open_text(path) as stream:
            sweep = yaml.safe_load(stream)
        if sweep["method"] != "grid":
            raise InputError(f"{path}: its method is {sweep['method']}; only a grid runs without W&B")
        command = sweep.get("command", [])
        common = [word for word in map(str, command) if word.startswith("--")]
        axes = [
            [f"--{name}={value}" for value in (choices["values"] if "values" in choices else [choices["value"]])]
            for name, choices in sweep["parameters"].items()
        ]
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise InputError(
            f"{path}: expected YAML with a method, and parameters that each have a value or values"
        ) from error
    return [[*common, *choice] for choice in product(*axes)]


def _trial(options: list[str], output: Path, environment: dict[str, str]) -> dict[str, Any] | None:
    # A config's content is part of the trial, so that editing it is not mistaken for work already done.
    configs = [Path(option.partition("=")[2]).read_bytes() for option in options if option.startswith("--config=")]
    settings = sorted((name, value) for name, value in environment.items() if name.startswith("SYMRANK_"))
    folder = output / hashlib.sha256(repr((options, configs, settings)).encode()).hexdigest()[:12]
    if not any(folder.glob("*/metrics.json")):
        command = [sys.executable, "-m", "lit_symrank", "fit", *options, f"--trainer.default_root_dir={folder}"]
        trial = subprocess.run(
            [*command, "--trainer.enable_progress_bar=false"], env=environment, capture_output=True, text=True
        )
        if trial.returncode:
            log.error("%s failed: %s", " ".join(options), "".join(trial.stderr.strip().splitlines()[-1:]))
            return None
    metrics = max(folder.glob("*/metrics.json"))
    return {**json.loads(metrics.read_text()), "run": str(metrics.parent)}
