"""Are the right causes named, and none where nothing changed? All but `score` need an NVIDIA GPU.

    python benchmarks/causes.py record FILE [PROGRAM]   trace many launches, once
    python benchmarks/causes.py score FILE              resample them
    python benchmarks/causes.py live PROGRAM            `time`, as a user runs it
    python benchmarks/causes.py history PROGRAM         `device_time` against ten stored runs
    python benchmarks/causes.py training                changes to a PyTorch step, and the cost
    python benchmarks/causes.py profiler                its kernels beside torch.profiler's

PROGRAM launches a kernel `iterate`, among others, whose work is in proportion to the variable WORK.
Without it, `record` traces PyTorch workloads that do not change. Exits 1 if a target is missed.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import msgspec
from programs import BODIES, output_of

from steadybench.judge.causes import causes
from steadybench.judge.history.compare import compare
from steadybench.model.amounts import Amount
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.runner.observers.names import kernel_name

WORK, KERNEL = 1000, "iterate"
TRAINING = BODIES / "training.py"
WORKLOADS = "host_bound_step|device_bound_step|inference"
EXPECTED = {"item": "Synchronize", "operation": "sin_kernel", "memory": "device"}
TRIES = 2000


def steadybench(*words) -> dict:
    whole = [sys.executable, "-m", "steadybench", *map(str, words), "--format", "json"]
    done = subprocess.run(whole, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(f"{whole} exited {done.returncode}:\n{done.stdout[-2000:]}{done.stderr}")
    return json.loads(done.stdout)


def with_work(program: str, work: int) -> str:
    return f"env WORK={work} {program}"


def record(file: Path, program: str | None, launches: int) -> bool:
    """Each subject's amounts: as it is and, for PROGRAM, with 1% more work in its kernel."""
    kept = json.loads(file.read_text()) if file.exists() else {}
    if program:
        commands = [with_work(program, work) for work in (WORK, round(1.01 * WORK))]
        found = steadybench("time", *commands, "--metric", "device_time", "--runs", launches)
        kept[Path(program).name] = found["results"]
    else:
        workloads = BODIES / "workloads.py", "--env", "SIDE=base", "--filter"
        chosen = {(TRAINING,): 1, (*workloads, WORKLOADS): 1, (*workloads, "power_limit"): 4}
        for words, factor in chosen.items():
            flags = "--iterations", factor * launches, "--iterations-stddev", 1, "--no-save"
            found = steadybench("run", *words, "--metric", "device_time", *flags)
            kept |= {result["label"]: [result] for result in found["results"]}
    file.write_text(json.dumps(kept))
    return True


def drawn(amounts: list[Amount], places: list[int]) -> list[Amount]:
    return [msgspec.structs.replace(a, values=tuple(a.values[p] for p in places)) for a in amounts]


def score(file: Path) -> bool:
    """Beside the rule of thumb: name the kernel whose mean rose most, if by over 0.5%."""
    recorded = msgspec.json.decode(file.read_bytes(), type=dict[str, list[Result]])
    chance, met = random.Random(0), True
    for label, sides in recorded.items():
        same, *changed = ([one for one in side.amounts if one.name] for side in sides)
        disturbed = any(side.gpu and side.gpu.disturbance for side in sides)
        found = partial(causes, disturbed=disturbed)
        total = len(same[0].values)
        busy = next(one.values for one in same if one.name == "device_time")
        scatter = statistics.stdev(busy) / statistics.fmean(busy)
        print(
            f"{label}: {total} launches; device_time scatters by {scatter:.2%}",
            *["(throttled)"] * disturbed,
        )
        for count in (one for one in (1, 2, 3, 4) if 2 * one <= total):
            tally = Counter[str]()
            for _ in range(TRIES):
                places = chance.sample(range(total), 2 * count)
                base, other = drawn(same, places[:count]), drawn(same, places[count:])
                tally["silent"] += not found(base, other)
                tally["thumb silent"] += not by_thumb(base, other)
                new = drawn(changed[0], places[count:]) if changed else slowed(other, chance)
                truth = KERNEL if changed else next(a.name for a in new if a not in other)
                tally["first"] += [one.name for one in found(base, new)[:1]] == [truth]
                tally["thumb first"] += by_thumb(base, new) == truth
            share = {name: times / TRIES for name, times in tally.items()}
            print(
                f"  {count} a side: {'1% more work' if changed else 'a kernel made 10% slower'}"
                f" named first in {share['first']:.1%} (rule of thumb {share['thumb first']:.1%});"
                f" nothing named without it in {share['silent']:.1%} ({share['thumb silent']:.1%})"
            )
        for change in (0.0, 0.01, 0.05) if total >= 20 else ():
            verdicts = Counter(after_ten_runs(sides[0], change, chance) for _ in range(200))
            print(f"  {change:.0%} more device_time, against ten runs: {dict(verdicts)}")
        met &= share["silent"] >= 0.95 and (not changed or share["first"] >= 0.9)
    return met


def after_ten_runs(result: Result, change: float, chance: random.Random) -> str:
    """Each run is three launches of one hour, so there is no drift from night to night."""

    def run(day: int, factor: float) -> Run:
        samples = tuple(factor * one for one in chance.choices(result.samples, k=3))
        own = msgspec.structs.replace(result, samples=samples, value=sorted(samples)[1], amounts=())
        date = datetime(2026, 1, day, tzinfo=UTC)
        return Run(name="main", date=date, machine="gpu", results=(own,))

    stored = [run(day, 1.0) for day in range(1, 11)]
    return compare(stored, run(11, 1 + change), threshold=0.005).rows[0].verdict


def kernel_times(amounts: list[Amount]) -> dict[str, float]:
    own = (one for one in amounts if one.kind == "kernel" and one.unit == "ns")
    return {one.name: statistics.fmean(one.values) for one in own}


def slowed(amounts: list[Amount], chance: random.Random) -> list[Amount]:
    """One kernel, which is drawn by its share of the time."""
    times = kernel_times(amounts)
    [name] = chance.choices(list(times), list(times.values()))
    return [
        msgspec.structs.replace(one, values=tuple(1.1 * value for value in one.values))
        if one.item == ("kernel", name, "ns")
        else one
        for one in amounts
    ]


def by_thumb(base: list[Amount], new: list[Amount]) -> str | None:
    old, now = kernel_times(base), kernel_times(new)
    risen = [name for name in old if now.get(name, 0) > 1.005 * old[name]]
    return max(risen, key=lambda name: now[name] - old[name], default=None)


def live(program: str, tries: int) -> bool:
    met = True
    for work in round(1.01 * WORK), WORK:
        firsts = []
        for _ in range(tries):
            found = steadybench("time", with_work(program, WORK), with_work(program, work))
            traced = next(a for a in found["results"][0]["amounts"] if a["kind"] == "kernel")
            [row] = found["rows"]
            firsts.append(next((one["name"] for one in row["causes"]), None))
            print(
                f"WORK={work}: {row['verdict']}, {len(traced['values'])} traced;", row["causes"][:2]
            )
        met &= firsts.count(KERNEL if work > WORK else None) >= 0.9 * tries
    return met


def history(program: str, tries: int) -> bool:
    """Each try is a run of its own, and is set against the same ten."""
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "steadybench.toml")
        config.write_text(
            f'[[benchmark]]\nname = "pipeline"\ncommand = {json.dumps([program])}\n'
            'metrics = ["device_time"]\n'
        )
        flags = (
            "run",
            "--config",
            config,
            "--results-dir",
            Path(folder, "store"),
            "--threshold",
            0.005,
        )

        def run(work: int, *more: str) -> dict:
            return steadybench(*flags, "--env", f"WORK={work}", *more)

        stored = [run(WORK, "--save", "main", "--no-confirm")["results"][0] for _ in range(10)]
        level = statistics.median(one["value"] for one in stored)
        scatter = statistics.stdev(one["value"] for one in stored) / level
        print(f"ten runs scatter by {scatter:.2%}; launches {[len(r['samples']) for r in stored]}")
        # A kernel's time is not wholly its work's, so the slope is measured.
        more = 2 * WORK
        for _ in range(3):
            gain = run(more, "--no-save", "--no-confirm")["results"][0]["value"] / level - 1
            more = round(WORK + (more - WORK) * 0.01 / gain)
        verdicts = {}
        for work in more, WORK:
            rows = [run(work, "--no-save", "--compare", "main")["rows"][0] for _ in range(tries)]
            verdicts[work] = Counter(row["verdict"] for row in rows)
            changes = " ".join(f"{row['change']:+.2%}" for row in rows)
            print(f"WORK={work}: {dict(verdicts[work])}; {changes}", flush=True)
    alarms = verdicts[WORK]["regressed"] + verdicts[WORK]["improved"]
    return verdicts[more]["regressed"] >= 0.9 * tries and not alarms


def training() -> bool:
    """The cost is that of `ab` with explaining over `ab --no-explain`, which come in turn.

    Five pairs are the fewest that `ab` stops at, and so give explaining its greatest share.
    """
    met, seconds = True, defaultdict(list)
    for change, expected in EXPECTED.items():
        for flags in (), ("--no-explain",):
            started = time.perf_counter()
            found = steadybench(
                "ab",
                TRAINING,
                "--new-env",
                f"CHANGE={change}",
                "--no-save",
                "--max-pairs",
                5,
                *flags,
            )
            seconds[flags].append(time.perf_counter() - started)
            [row] = found["rows"]
            print(
                change,
                *flags,
                f"{seconds[flags][-1]:.1f} s, {row['pairs']} pairs, {row['verdict']}",
            )
            for cause in row["causes"]:
                print("   ", *cause.values(), flush=True)
            grown = (one["name"] for one in row["causes"] if one["new"] > one["base"])
            met &= bool(flags) or any(expected in name for name in grown)
    cost = sum(seconds[()]) / sum(seconds["--no-explain",]) - 1
    print(f"explaining adds {cost:.0%}")
    return met and cost <= 0.3


def profiled_kernels() -> dict[str, list[float]]:
    kernels = defaultdict(lambda: [0.0, 0.0])
    for name, totals in json.loads(output_of([sys.executable, TRAINING])).items():
        if not name.startswith(("Memcpy", "Memset")):
            own = kernels[kernel_name(name)]
            own[:] = (a + b for a, b in zip(own, totals, strict=True))
    return kernels


def profiler() -> bool:
    """Each has three launches. The profiler's own spread is that between its highest and lowest."""
    launches = [profiled_kernels() for _ in range(3)]
    theirs = {
        name: [statistics.median(one[name][at] for one in launches) for at in (0, 1)]
        for name in launches[0]
    }
    found = steadybench("run", TRAINING, "--metric", "launches", "--iterations", 3, "--no-save")
    ours = {
        (one["name"], one["unit"]): statistics.median(one["values"])
        for one in found["results"][0]["amounts"]
        if one["kind"] == "kernel"
    }
    offs = {name: ours.get((name, "ns"), 0) / own[0] - 1 for name, own in theirs.items()}
    for name, (nanoseconds, count) in sorted(theirs.items(), key=lambda one: -one[1][0]):
        counts = f"{count:g} and {ours.get((name, 'launches'))} launches"
        own = [one[name][0] for one in launches]
        spread = f"its own spread {max(own) / min(own) - 1:5.1%}"
        print(f"{offs[name]:+7.2%} of {nanoseconds:9.0f} ns ({spread}), {counts}: {name}")
    total = sum(v for (_, unit), v in ours.items() if unit == "ns")
    print(f"all kernels: {total / sum(own[0] for own in theirs.values()) - 1:+.2%}")
    counts = {name: v for (name, unit), v in ours.items() if unit == "launches"}
    is_exact = counts == {name: own[1] for name, own in theirs.items()}
    print(f"counts agree exactly: {is_exact}")
    return is_exact and max(map(abs, offs.values())) <= 0.02


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "trial", choices=["record", "score", "live", "history", "training", "profiler"]
    )
    parser.add_argument("paths", nargs="*")
    parser.add_argument("--launches", type=int, default=40)
    parser.add_argument("--tries", type=int, default=10)
    given = parser.parse_args()
    first, second, *_ = [*given.paths, None, None]
    trials = {
        "record": lambda: record(Path(first), second, given.launches),
        "score": lambda: score(Path(first)),
        "live": lambda: live(first, given.tries),
        "history": lambda: history(first, given.tries),
        "training": training,
        "profiler": profiler,
    }
    sys.exit(not trials[given.trial]())


if __name__ == "__main__":
    main()
