"""How often a rule ranker's first choice is the best move, on the held-out sub-integrands of its harvested data.

    python benchmarks/rule_accuracy.py HARVESTED [--model FILE.onnx]

The best move is the quickest to reach an answer. A complete rule is the rule and its application expression.
The paper counts every step, and most steps are forced; the second table does the same.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import mean

import numpy as np
import pyarrow.compute as pc
from sympy import Symbol

from lit_symrank import shipped
from lit_symrank.corpus.harvested import MOVES, read_harvested
from lit_symrank.datamodules import IntegrandDataModule
from lit_symrank.datamodules.batches import BatchDataset
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration.rules.guide import FixedOrder, Guide
from lit_symrank.integration.rules.step import Move


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("harvested", type=Path)
    parser.add_argument("--model", type=Path, default=shipped.PORTABLE_RULE_RANKER)
    args = parser.parse_args()
    shards = MOVES.shards(args.harvested)
    labelled = read_harvested(shards, "time")
    rows = list(labelled.rows)
    data = IntegrandDataModule(args.harvested, objective="time")
    training = BatchDataset(data.corpus, list(labelled.methods)).outcomes(data.splits.train)
    rates = training.best.sum(0) / (~training.solved.isnan()).sum(0).clamp(min=1)
    usual = [labelled.methods[move] for move in rates.argsort(descending=True)]
    orders = {"model": Guide(args.model), "most often best": FixedOrder(usual)}
    scores = {name: defaultdict(list) for name in orders}
    for row in (rows[number] for number in data.splits.test):
        moves, seconds = [], {}
        for name, cost, solved, text in zip(labelled.methods, row.costs, row.solved, row.expressions, strict=True):
            if not np.isnan(solved):
                moves.append(Move(name, print, text and parse_sympy(text)))
                seconds[name] = cost if solved else np.inf
        best = min(moves, key=lambda move: seconds[move.name])
        for name, order in orders.items() if seconds[best.name] < np.inf else ():
            first = order(parse_sympy(row.integrand), Symbol(row.variable), moves)[0]
            scores[name]["rule"].append(first.rule == best.rule)
            scores[name]["complete rule"].append(first.name == best.name)
            scores[name]["leads to an answer"].append(seconds[first.name] < np.inf)
            if best.expression is not None:
                scores[name][f"complete, where {best.rule} is best"].append(first.name == best.name)

    records = MOVES.read(shards, ["integrand", "status"])
    forced, chosen = (
        len(records.filter(pc.field("status") == status)["integrand"].unique()) for status in ("forced", "solved")
    )
    share = forced / (forced + chosen)
    print(f"| steps with a choice | rows | {' | '.join(orders)} |\n|---|---|---|---|")
    for measure, values in scores["model"].items():
        print(f"| {measure} | {len(values)} | {' | '.join(f'{mean(each[measure]):.1%}' for each in scores.values())} |")
    print(f"\n| all steps, {share:.0%} of them forced | {' | '.join(orders)} |\n|---|---|---|")
    for measure in ("rule", "complete rule"):
        cells = (f"{share + (1 - share) * mean(each[measure]):.1%}" for each in scores.values())
        print(f"| {measure} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
