"""Both errors of `steadybench.ab`, and its margins. Each try is a new process.

    python benchmarks/in_process.py                    # 5% more work in Python functions
    python benchmarks/in_process.py --gpu              # 1% more rows in a kernel, beside two peers
    python benchmarks/in_process.py --margins [--gpu]  # how far apart two copies come out

A peer gets the time that steadybench took, half for each call, and raises an alarm where its
medians differ by more than the threshold. --gpu needs PyTorch and Triton. The targets: nine
changes in ten are found, each within 1 s, with at most one alarm in 20.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
import timeit
from collections import defaultdict
from functools import partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from printing import print_table

import steadybench

BODIES = Path(__file__).parent / "bodies"
AS_DO_BENCH = {"clock": "device", "cold_l2": True}
KERNELS = {"50 us": (10_000, 2048), "8 us": (2000, 1024)}  # rows and width, on an H100
FUNCTIONS = {"loop": 1000, "count": 200, "calls": 100, "encode": 20, "sort": 2000, "search": 2000}


def copies(file):
    """Two modules of one source, whose code lies in different places."""
    for name in "first", "second":
        spec = spec_from_file_location(name, BODIES / file)
        module = sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(module)
        yield module


def by_steadybench(base, new, **options):
    started = time.perf_counter()
    [row] = steadybench.ab({"base": base, "new": new}, **options).rows
    found = {"verdict": row.verdict, "change": row.change, "level": row.base}
    return found | {"seconds": time.perf_counter() - started, "interval": row.interval}


def by_peer(median_of, base, new, seconds, threshold):
    started = time.perf_counter()
    level = median_of(base, seconds / 2)
    change = median_of(new, seconds / 2) / level - 1
    verdict = "unchanged" if abs(change) <= threshold else "regressed" if change > 0 else "improved"
    found = {"verdict": verdict, "change": change, "level": level}
    return found | {"seconds": time.perf_counter() - started}


def do_bench(call, seconds):
    from triton.testing import do_bench

    return 1e6 * do_bench(call, rep=1000 * seconds, return_mode="median")


def torch_benchmark(call, seconds):
    from torch.utils.benchmark import Timer

    timer = Timer("call()", globals={"call": call})
    return 1e9 * timer.blocked_autorange(min_run_time=seconds).median


def by_timeit(call, seconds):
    """The best of five, as its command prints it."""
    number = int(seconds / 5 / timeit.timeit(call, number=10) * 10) + 1
    return 1e9 * min(timeit.repeat(call, number=number, repeat=5)) / number


def python_trials(number, margins):
    first, second = copies("twins.py")
    if margins:
        sizes = [*FUNCTIONS.items(), ("loop", 10), ("calls", 3), ("nothing", 1)]
        for name, n in sizes:
            calls = (partial(getattr(one, name), n) for one in (first, second))
            yield f"{name}({n})", "steadybench", by_steadybench(*calls, threshold=0)
        return
    name, n = list(FUNCTIONS.items())[number % 4]  # those whose work is in proportion to n
    base, twin = partial(getattr(first, name), n), getattr(second, name)
    for trial, size in ("5% more work", n + n // 20), ("two copies", n):
        yield trial, "steadybench", (found := by_steadybench(base, partial(twin, size)))
        yield trial, "timeit", by_peer(by_timeit, base, partial(twin, size), found["seconds"], 0.02)


def gpu_trials(kernels, margins):
    import torch

    def calls(rows, width, more=0):
        x = torch.randn(rows + more, width, device="cuda")
        fewer, (first, second) = x[:rows], kernels
        own = (lambda: first.softmax(fewer)[:rows]), (lambda: second.softmax(x)[:rows])
        for call in own:  # as its author has, while writing it
            call()
        return own

    if margins:
        for rows, width in *KERNELS.values(), (100, 256), (20_000, 2048):
            for way, options in (
                ("device", AS_DO_BENCH),
                ("warm", {"clock": "device"}),
                ("host", {}),
            ):
                found = by_steadybench(*calls(rows, width), threshold=0, **options)
                yield f"{rows} x {width}", f"steadybench, {way}", found
        return
    for size, share in ("50 us", 0.01), ("50 us", 0), ("8 us", 0):
        rows, width = KERNELS[size]
        name = f"{size}, {'1% more rows' if share else 'two copies'}"
        own = calls(rows, width, round(share * rows))
        found = by_steadybench(*own, threshold=0.005, **AS_DO_BENCH)
        yield name, "steadybench, device", found
        yield name, "steadybench, host", by_steadybench(*own, threshold=0.005)
        for peer in do_bench, torch_benchmark:
            yield name, peer.__name__, by_peer(peer, *own, found["seconds"], 0.005)


def one_try(options):
    """It loads what is slow to load, and then waits for its turn."""
    if options.margins:
        from steadybench.judge.pairs import one_process

        one_process.margin_of = lambda result: 0.0
    if options.gpu:
        import torch.utils.benchmark  # noqa: F401

        from steadybench.bench.workers import hash_triton

        trials = gpu_trials(list(copies("triton_softmax.py")), options.margins)
        hash_triton()
    else:
        trials = python_trials(options.one, options.margins)
    print(flush=True)
    sys.stdin.read()
    print(json.dumps(list(trials)))


def all_tries(options):
    found, pipe = defaultdict(list), subprocess.PIPE
    commands = ([sys.executable, *sys.argv, f"--one={n}"] for n in range(options.tries))
    children = [subprocess.Popen(one, stdin=pipe, stdout=pipe, text=True) for one in commands]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.close()
        for trial, tool, outcome in json.loads(child.stdout.readline()):
            found[trial, tool].append(outcome)
    for child in children:
        child.wait()
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--margins", action="store_true")
    parser.add_argument("--tries", type=int, default=20)
    parser.add_argument("--one", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one is not None:
        one_try(options)
        return
    found = all_tries(options)
    (print_margins if options.margins else print_verdicts)(found)
    judged = (key for key in found if key[1] in ("steadybench", "steadybench, device"))
    sys.exit(not (options.margins or all(meets_target(key[0], found[key]) for key in judged)))


def meets_target(trial, tries):
    if "two copies" in trial:
        return 20 * sum(one["verdict"] in ("regressed", "improved") for one in tries) <= len(tries)
    return sum(one["verdict"] == "regressed" and one["seconds"] <= 1 for one in tries) >= 0.9 * len(
        tries
    )


def print_margins(found):
    """A try needs the margin that would widen its rounds' own interval as far as 0."""
    lines = []
    for (trial, tool), own in found.items():
        level, changes = statistics.median(o["level"] for o in own), [o["change"] for o in own]
        widths = [(one["interval"][1] - one["interval"][0]) / 2 for one in own]
        needs = sorted(max(c * c - w * w, 0) ** 0.5 for c, w in zip(changes, widths, strict=True))
        figures = statistics.stdev(changes), statistics.median(widths), *needs[-3:]
        lines.append([trial, tool, f"{level / 1000:.3g}", *(f"{one:.2%}" for one in figures)])
    print_table(["", "by", "us", "scatter", "half-width", "greatest needs", "", ""], lines)


def print_verdicts(found):
    verdicts, lines = ("regressed", "improved", "unchanged", "inconclusive"), []
    for (trial, tool), own in found.items():
        changes, seconds = ([one[field] for one in own] for field in ("change", "seconds"))
        level = statistics.median(one["level"] for one in own)
        lines.append(
            [
                *(trial, tool, f"{level / 1000:.3g}"),
                *(str(sum(one["verdict"] == word for one in own)) for word in verdicts),
                f"{statistics.fmean(changes):+.2%} ± {statistics.stdev(changes):.2%}",
                f"{max(changes, key=abs):+.2%}",
                f"{statistics.median(seconds):.2f}, {max(seconds):.2f}",
            ]
        )
    print_table(["", "by", "us", *verdicts, "change", "farthest", "s: median, most"], lines)


if __name__ == "__main__":
    main()
