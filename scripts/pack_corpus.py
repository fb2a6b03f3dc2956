"""Packs a folder that `label` wrote into the one small shard that ships with the package.

    python scripts/pack_corpus.py LABELLED

Times are kept to about 2%, which is less than their noise. Rejections' details and the attempts' dates are dropped.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa

from lit_symrank import shipped
from lit_symrank.corpus.labelled import LABELS, read_attempts


def rounded(seconds):
    with np.errstate(divide="ignore"):
        return np.exp2(np.round(16 * np.log2(seconds.to_numpy())) / 16)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labelled", type=Path)
    table = read_attempts(LABELS.shards(parser.parse_args().labelled))
    table = table.sort_by([(name, "ascending") for name in ("source", "problem", "method")])
    columns = {name: rounded(table[name]) for name in ("seconds", "checking_seconds")}
    columns |= {"detail": pa.nulls(len(table), pa.string()), "labelled_at": np.zeros(len(table))}
    packed = pa.table({name: columns.get(name, table[name]) for name in table.column_names})
    LABELS.write(path := shipped.CORPUS / "labels.parquet", packed)
    print(f"{path}: {len(packed['problem'].unique()):,} integrands, {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
