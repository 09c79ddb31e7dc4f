"""The empty body and the levels of the Python library and the header, beside their peers'.

    python benchmarks/overhead.py                     # timeit and Google Benchmark
    python benchmarks/overhead.py --peers do_bench    # needs a GPU, PyTorch and Triton

Each try measures a body with steadybench's library, in slices of a millisecond as the runner asks
for them, and with the peer, in turn on one CPU. The table has medians over the tries. Exits 1 if
an empty body costs more than the peer's, or a level differs by over 5%.
"""

import argparse
import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

from programs import BODIES, built, output_of

from steadybench.bench import launch
from steadybench.bench.cases import DECLARED

SLICE_SECONDS, MOST_DIFFERENCE = 0.001, 0.05


class Served:
    def __init__(self, command):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.labels = [case["label"] for case in json.loads(self.process.stdout.readline())]

    def ask(self, label, iterations, *words):
        print(self.labels.index(label), iterations, *words, file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        return answer["value"] if "value" in answer else sys.exit(f"{label}: {answer}")

    def nanoseconds(self, label, seconds):
        self.ask(label, 1, "renew")
        iterations = 1
        while self.ask(label, iterations) * iterations < SLICE_SECONDS * 0.7e9:
            iterations *= 2
        values, end = [], time.perf_counter() + seconds
        while time.perf_counter() < end:
            values.append(self.ask(label, iterations))
        return statistics.median(values)


def set_up(label):
    case = next(case for case in DECLARED if case.label == label)
    return case.function(**case.arguments)


def by_timeit(label, seconds):
    timer, number = timeit.Timer(set_up(label)), 1
    while timer.timeit(number) < seconds / 10:
        number *= 2
    return statistics.median(timer.repeat(7, number)) / number * 1e9


def by_do_bench(label, seconds):
    from triton.testing import do_bench

    return do_bench(set_up(label).call, rep=seconds * 1000, return_mode="median") * 1e6


def by_google(program, label, seconds):
    flags = [f"filter=^{label}$", f"min_time={seconds / 10}", "repetitions=7", "format=json"]
    report = json.loads(output_of([program, *(f"--benchmark_{flag}" for flag in flags)]))
    [median] = [row for row in report["benchmarks"] if row.get("aggregate_name") == "median"]
    return median["real_time"]


def contest(peer, folder):
    """steadybench's command, and the peer's way to measure the same cases."""
    if peer == "google":
        return [built("header", folder)], partial(by_google, built("google", folder))
    file, measure = ("host.py", by_timeit) if peer == "timeit" else ("gpu.py", by_do_bench)
    runpy.run_path(str(BODIES / file))
    return launch.command(sys.executable, BODIES / file), measure


def compare(peer, label, ways, arguments):
    tries = []
    for turn in range(arguments.tries):
        order = ways[::-1] if turn % 2 else ways
        times = {way: way(label, arguments.seconds) for way in order}
        tries.append([times[way] for way in ways])
    ours, theirs = map(statistics.median, zip(*tries, strict=True))
    difference = statistics.median(one / other for one, other in tries) - 1
    met = difference <= 0 if label == "empty" else abs(difference) <= MOST_DIFFERENCE
    figures = f"{ours:.2f} | {theirs:.2f} | {difference:+.1%}"
    print(f"| {peer} | {label} | {figures} | {'yes' if met else 'NO'} |", flush=True)
    return met


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    peers = ["timeit", "google", "do_bench"]
    parser.add_argument("--peers", nargs="+", choices=peers, default=peers[:2])
    parser.add_argument("--tries", type=int, default=15)
    parser.add_argument("--seconds", type=float, default=0.05, help="of each measurement")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| Peer | Body | steadybench, ns | Peer, ns | Difference | Target met |")
    print("|---|---|---:|---:|---:|---|")
    met = []
    with tempfile.TemporaryDirectory() as folder:
        for peer in arguments.peers:
            command, theirs = contest(peer, Path(folder))
            served = Served(command)
            with served.process:
                ways = [served.nanoseconds, theirs]
                labels = [label for label in served.labels if label != "sized"]
                met += [compare(peer, label, ways, arguments) for label in labels]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
