"""Runs sweeps/ablation.yaml and sweeps/learning_curve.yaml, prints their tables and draws the curve.

    python benchmarks/ablation.py MAPLE --output DIR

Run it from the checkout. Trials that finished in DIR are not run again.
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean, stdev

from matplotlib.figure import Figure

from lit_symrank.datamodules import IntegrandDataModule


def trials(name, args):
    """The seeds' results for each setting, which is the values of the sweep's two other parameters."""
    command = [sys.executable, "-m", "lit_symrank", "sweep", f"sweeps/{name}.yaml", f"--data.path={args.data}"]
    lines = subprocess.check_output([*command, "--jobs=2", "--json", f"--output={args.output / name}"]).splitlines()
    grouped = defaultdict(list)
    for result in map(json.loads, lines):
        grouped[tuple(option.partition("=")[2] for option in result["options"][-3:-1])].append(result)
    return grouped


def percents(results, name):
    return [100 * result[f"{name}/exact_match"] for result in results]


def cell(results, name):
    return f"{mean(percents(results, name)):.1f} ± {stdev(percents(results, name)):.1f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()
    parts = trials("ablation", args)
    print("| algebra | top_weight | validation | test |")
    for (algebra, top_weight), results in parts.items():
        print(f"| {algebra} | {top_weight} |", cell(results, "val"), cell(results, "test"))
    all_rows = str(len(IntegrandDataModule(args.data).splits.train))
    curve = trials("learning_curve", args) | {(algebra, all_rows): parts[algebra, "3"] for algebra in ("False", "True")}
    rows = sorted({int(count) for _, count in curve})
    lines = {"with algebra": ("True", "test"), "without": ("False", "test")}
    lines["best fixed order"] = ("True", "test/fixed_order")
    axes = (figure := Figure(figsize=(6, 3.6), layout="constrained")).subplots()
    print("\n| labelled rows |", *(f"{count:,} |" for count in rows))
    for label, (algebra, name) in lines.items():
        points = [curve[algebra, str(count)] for count in rows]
        print(f"| {label} |", *(cell(results, name) for results in points))
        means, spreads = ([summary(percents(results, name)) for results in points] for summary in (mean, stdev))
        axes.errorbar(rows, means, spreads, marker="o", label=label)
    axes.set(xscale="log", xlabel="labelled training rows", ylabel="test exact match, %")
    axes.set_xticks(rows, [f"{count:,}" for count in rows])
    axes.minorticks_off()
    axes.legend(frameon=False)
    figure.savefig(args.output / "learning_curve.png", dpi=110)


if __name__ == "__main__":
    main()
