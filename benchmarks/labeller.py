"""The labeller's overhead and its speed-up with cores, through the command. Run it on an idle machine.

    python benchmarks/labeller.py integrands.jsonl --jobs 1 2

Overhead is all CPU time that is neither a method's nor the verifier's: start-up, restarts and storage are in it.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--jobs", type=int, nargs="+", default=[1, 2])
    args, options = parser.parse_known_args()
    print("| jobs | wall s | speed-up | methods' CPU s | verifier's | overhead | of the methods' time |")
    print("|---|---|---|---|---|---|---|")
    first = None
    for jobs in args.jobs:
        with tempfile.TemporaryDirectory() as output:
            command = [sys.executable, "-m", "lit_symrank", "label", args.file, f"--output={output}", f"--jobs={jobs}"]
            started, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            summary = json.loads(subprocess.check_output([*command, "--json", *options]))
            wall, cpu = time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        first = first or wall
        methods, checking = summary["method_seconds"], summary["checking_seconds"]
        overhead = cpu - methods - checking
        figures = f"{methods:.1f} | {checking:.1f} | {overhead:.1f} | {overhead / methods:.1%}"
        print(f"| {jobs} | {wall:.1f} | {first / wall:.2f} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
