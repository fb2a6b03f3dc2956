"""`Ranker.rank`'s latency and throughput, parsing included.

python benchmarks/rank_speed.py CHECKPOINT DATA
"""

import argparse
import statistics
import time
from pathlib import Path

from lit_symrank import Ranker
from lit_symrank.corpus.discovery import find_files
from lit_symrank.expr.symbolic import parse_sympy


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    ranker = Ranker.load(args.checkpoint)
    texts = [row.integrand for file in find_files(args.data) for row in file.read("size").rows]
    ranker.rank(texts[:10])
    for name, integrands in {"text": texts, "SymPy": [parse_sympy(text) for text in texts]}.items():
        singly = [seconds(ranker.rank, [integrand]) * 1000 for integrand in integrands]
        bulk = len(integrands) / statistics.median(seconds(ranker.rank, integrands) for _ in range(3))
        slow = statistics.quantiles(singly, n=20)[-1]
        print(f"{name:6} one: median {statistics.median(singly):.2f} ms, 95% in {slow:.2f} ms; bulk: {bulk:,.0f}/s")
    long_sum = "+".join(f"sin(x^{n})" for n in range(2, 836))
    print(f"one 5,000-node sum: {seconds(ranker.rank, [long_sum]) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
