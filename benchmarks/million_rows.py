"""Peak memory of an epoch on synthetic rows in the authors' Parquet format, and the time to reopen their cache.

python benchmarks/million_rows.py [--rows 1000000]
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def integrand(rng, operators):
    if operators == 0:
        return rng.choice(["x", "x", "x^2", str(rng.randint(2, 150))])
    if rng.random() < 0.3:
        return f"{rng.choice(['sin', 'cos', 'tan', 'exp', 'ln', 'arctan', 'erf'])}({integrand(rng, operators - 1)})"
    left = rng.randrange(operators)
    return f"({integrand(rng, left)}{rng.choice('+*')}{integrand(rng, operators - 1 - left)})"


def synthesise(path, rows):
    rng = random.Random(0)
    schema = pa.schema({"integrand": pa.string(), "label_original": pa.list_(pa.int64())})
    with pq.ParquetWriter(path, schema) as writer:
        for start in range(0, rows, 50_000):
            texts = [integrand(rng, rng.randint(6, 16)) for _ in range(min(50_000, rows - start))]
            sizes = [[len(text), *rng.choices([-1, -1, 40, 60, 90], k=11)] for text in texts]
            writer.write_table(pa.table([texts, sizes], schema=schema))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "train_data.parquet")
        synthesise(data, rows)
        options = [f"--data.path={data}", f"--data.cache_dir={folder}", f"--trainer.default_root_dir={folder}"]
        command = [sys.executable, "-m", "lit_symrank", "fit", *options, "--trainer.max_epochs=1"]
        subprocess.run(command, check=True, capture_output=True)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(
            f"encode, train an epoch, validate: peak {usage.ru_maxrss / 1e6:.2f} GB, {usage.ru_utime:.0f} CPU-seconds"
        )

        from lit_symrank.datamodules import IntegrandDataModule  # only now, or the child's peak would include ours

        start = time.perf_counter()
        module = IntegrandDataModule(data, cache_dir=folder)
        training_rows = len(module.splits.train)
        nodes = module.corpus.forest.lengths.mean()
        print(f"reopen: {time.perf_counter() - start:.2f} s, {training_rows:,} training rows of {nodes:.0f} nodes")


if __name__ == "__main__":
    main()
