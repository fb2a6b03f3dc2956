"""Whether the method ranker earns its place, replayed from labels: beside the best fixed order and the oracle.

    python benchmarks/selection.py corpus [--part valid]       # the shipped corpus's held-out rows
    python benchmarks/selection.py rubi RUBI/textbook --output DIR [--sample N]
    python benchmarks/selection.py transfer                    # train on each generator, test on each

Only rows that some method solves count. A method that was not run on a row is passed over.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import torch

from lit_symrank import shipped
from lit_symrank.api.forecasts import load_model
from lit_symrank.corpus.labelled import LABELS
from lit_symrank.corpus.rubi import read_rubi
from lit_symrank.datamodules import IntegrandDataModule
from lit_symrank.expr import to_tree
from lit_symrank.integration.registry import Method
from lit_symrank.integration.schedule import SMALL, arrange, may_beat, patience
from lit_symrank.nn.losses import Outcomes
from lit_symrank.training.fixed_order import best_fixed_order

CONFIG = Path(__file__).parents[1] / "configs" / "methods.yaml"
COMMAND = [sys.executable, "-m", "lit_symrank"]


class Labels:
    """Some rows' sizes and waits, `[rows, methods]`. An infinite size is no answer."""

    def __init__(self, data, rows):
        corpus = data.corpus
        rows = rows[(corpus.solved[rows] == 1).any(1)]
        self.methods, self.table = corpus.methods, corpus.table.take(rows)
        self.outcomes = Outcomes(torch.from_numpy(corpus.costs[rows]), torch.from_numpy(corpus.solved[rows]))
        self.sizes, self.waits = self.outcomes.answer_costs.numpy(), np.nan_to_num(corpus.times[0][rows])

    def forecasts(self, model):
        # Every integrand here is in x.
        return [model.forecast_trees([to_tree(text, "x")])[0] for text in self.table["integrand"].to_pylist()]

    def replay(self, orders, follow_ups=None):
        """The share of smallest answers, the geometric mean of size over the smallest, and the mean wait in ms."""
        ratios, waits = [], []
        for row, (order, sizes) in enumerate(zip(orders, self.sizes, strict=True)):
            first = next(place for place, method in enumerate(order) if sizes[method] < np.inf)
            more, cut_short = follow_ups(row, order[: first + 1], order[first + 1 :]) if follow_ups else ([], 0)
            tried = order[: first + 1] + more
            ratios.append(sizes[tried].min() / sizes.min())
            waits.append(self.waits[row, tried].sum() + cut_short)
        return np.mean(np.equal(ratios, 1)), statistics.geometric_mean(ratios), 1000 * np.mean(waits)

    def orders(self, forecasts, goal):
        methods = [Method(name, print) for name in self.methods]
        return [[self.methods.index(method.name) for method in arrange(methods, each, goal)] for each in forecasts]


def quickest_fixed_order(labels):
    """Greedily: next, the method that solves most of the rows still open for each second spent on them."""
    order, still_open = [], np.ones(len(labels.sizes), bool)
    while len(order) < len(labels.methods):
        rates = (labels.sizes[still_open] < np.inf).sum(0) / (labels.waits[still_open].sum(0) + 1e-3)
        rates[order] = -1
        order.append(int(rates.argmax()))
        still_open &= labels.sizes[:, order[-1]] == np.inf
    return order


def compare(labels, model):
    data = IntegrandDataModule()
    training, forecasts = Labels(data, data.splits.train), labels.forecasts(model)

    def fixed(order):
        names = [training.methods[method] for method in order]
        return labels.replay([[labels.methods.index(name) for name in names]] * len(labels.sizes))

    def follow_ups(row, tried, later):
        of = [forecasts[row].get(name) for name in labels.methods]
        more, left = [], patience(labels.waits[row, tried].sum())
        for method in (method for method in later if may_beat(of[method], of[tried[-1]])):
            if labels.sizes[row, tried + more].min() <= SMALL:
                break
            if (left := left - labels.waits[row, method]) < 0:
                return more, labels.waits[row, method] + left
            more.append(method)
        return more, 0

    by_size = labels.orders(forecasts, "size")
    results = {
        "best fixed order for size": fixed(best_fixed_order(training.outcomes)),
        "model for size, first answer": labels.replay(by_size),
        "model for size, as `integrate` goes on": labels.replay(by_size, follow_ups),
        "oracle for size": labels.replay(np.lexsort((labels.waits, labels.sizes)).tolist()),
        "best fixed order for time": fixed(quickest_fixed_order(training)),
        "model for time": labels.replay(labels.orders(forecasts, "time")),
        "oracle for time": labels.replay(np.lexsort((labels.waits, labels.sizes == np.inf)).tolist()),
    }
    print(f"| {len(labels.sizes)} rows | smallest answer | size / smallest | mean ms |\n|---|---|---|---|")
    for name, (smallest, ratio, wait) in results.items():
        print(f"| {name} | {smallest:.1%} | {ratio:.3f} | {wait:.1f} |")
    sizes, waits = (np.log([figures[1] for figures in results.values()]), [each[2] for each in results.values()])
    first, going_on = (1 - sizes[policy] / sizes[0] for policy in (1, 2))
    print(f"\ngap closed: size {first:.0%} at the first answer, {going_on:.0%} going on;", end=" ")
    print(f"time {(waits[4] - waits[5]) / (waits[4] - waits[6]):.0%}")


def on_corpus(args):
    data = IntegrandDataModule()
    compare(Labels(data, getattr(data.splits, args.part)), load_model(args.model))


def on_rubi(args):
    problems = [problem for problem in read_rubi(args.path) if problem.variable.name == "x"]
    random.Random(0).shuffle(problems)
    args.output.mkdir(parents=True, exist_ok=True)
    file, folder = args.output / "integrands.jsonl", args.output / "labels"
    rows = ({"integrand": str(problem.integrand), "variable": "x"} for problem in problems[: args.sample])
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    subprocess.run([*COMMAND, "label", file, f"--output={folder}", "--timeout=0.3"], check=True, stdout=sys.stderr)
    data = IntegrandDataModule(folder)
    compare(Labels(data, np.arange(len(data.corpus.table))), load_model(args.model))


def transfer(args):
    data, records = IntegrandDataModule(), LABELS.read(LABELS.shards(shipped.CORPUS))
    sources, held_out = np.array(data.corpus.table["source"]), np.concatenate(data.splits[1:3])
    tests = {name: Labels(data, held_out[sources[held_out] == name]) for name in sorted(set(sources))}
    print(f"| trained on | {' | '.join(tests)} |\n{'|---' * (len(tests) + 1)}|")
    for name in tests:
        # Parts are carved by each skeleton's hash, so a generator's held-out rows are the same alone as in the whole.
        with tempfile.TemporaryDirectory() as folder:
            LABELS.write(Path(folder, "data", "labels.parquet"), records.filter(pc.field("source") == name))
            options = [f"--config={CONFIG}", f"--data.path={folder}/data", f"--trainer.default_root_dir={folder}"]
            options += ["--trainer.max_epochs=-1", f"--trainer.max_steps={args.steps}", "--json"]
            fit = subprocess.run([*COMMAND, "fit", *options], check=True, capture_output=True)
            model = load_model(json.loads(fit.stdout)["checkpoint"])
        cells = [each.replay(each.orders(each.forecasts(model), "size"))[0] for each in tests.values()]
        print(f"| {name} | {' | '.join(f'{cell:.0%}' for cell in cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", type=Path, help="default: the shipped one")
    commands = parser.add_subparsers(required=True)
    (command := commands.add_parser("corpus")).set_defaults(run=on_corpus)
    command.add_argument("--part", choices=("valid", "test"), default="test")
    (command := commands.add_parser("rubi")).set_defaults(run=on_rubi)
    command.add_argument("path", type=Path)
    command.add_argument("--output", type=Path, required=True)
    command.add_argument("--sample", type=int)
    (command := commands.add_parser("transfer")).set_defaults(run=transfer)
    command.add_argument("--steps", type=int, default=300, help="of training, for each generator")
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
