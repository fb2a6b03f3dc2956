"""Rows a second of `configs/paper.yaml` through the command line, beside the same model in stock PyTorch layers.

    python benchmarks/training_speed.py DATA [--epochs 10] [--encoders]

The stock model is `nn.TransformerEncoder` on shuffled batches padded to their longest row, as the authors train it.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from torch import nn

from lit_symrank.cli import main
from lit_symrank.nn.encoder import BUILT_IN_ENCODERS, Encoder, register_encoder
from lit_symrank.nn.layers import TreePositions

PAPER = Path(__file__).parents[1] / "configs" / "paper.yaml"


@register_encoder("stock")
class StockTreeTransformer(Encoder):
    def __init__(self, architecture, vocabulary, dropout):
        super().__init__(architecture, vocabulary, dropout)
        width = architecture.hidden_channels
        layer = nn.TransformerEncoderLayer(
            width, architecture.num_heads, architecture.feedforward_channels, dropout, batch_first=True, norm_first=True
        )
        self.positions = TreePositions(width)
        self.layers = nn.TransformerEncoder(layer, architecture.num_layers, nn.LayerNorm(width), False)

    def forward(self, trees):
        x = self.embedding(trees.tokens) + self.positions(trees)
        return self.layers(x, src_key_padding_mask=~trees.mask)[:, 0]


def fit(*options):
    """The median rows a second over the epochs of one run, and its validation accuracy."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, "fit", f"--config={PAPER}", f"--trainer.default_root_dir={folder}"]
        result = json.loads(subprocess.run([*command, *options, "--json"], capture_output=True, check=True).stdout)
        with open(Path(result["run"], "logs", "metrics.csv")) as log:
            rates = [float(row["train/rows_per_second"]) for row in csv.DictReader(log) if row["train/rows_per_second"]]
    return statistics.median(rates), result["val/exact_match"]


def compare():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--encoders", action="store_true", help="instead, time every encoder at the paper's sizes")
    args = parser.parse_args()
    runs = {"stock": ["--model.encoder=stock", "--data.length_blur=null", "--model.dropout=0.1"], "ours": []}
    if args.encoders:
        runs = {name: [f"--model.encoder={name}"] for name in BUILT_IN_ENCODERS}
    first = None
    for name, options in runs.items():
        rate, accuracy = fit(f"--data.path={args.data}", f"--trainer.max_epochs={args.epochs}", *options)
        first = first or rate
        print(f"{name:17} {rate:7,.0f} rows/s {rate / first:5.1f}x   validation exact match {accuracy:.1%}", flush=True)


if __name__ == "__main__":
    sys.exit(main() if sys.argv[1:2] == ["fit"] else compare())
