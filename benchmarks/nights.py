"""Nightly runs beside a reference: what they resolve, and whom they blame.

    python benchmarks/nights.py cpu
    python benchmarks/nights.py cuda --baselines ../shared/baselines

Twelve runs are stored, and each try is then judged against them. On the CPU the work is a loop of
lookups, 5% more of them is the change, and a load comes and goes between runs. On the GPU it is
the plain-C floor, with 10 against 11 kernels and 20 against 21. The same runs are also judged
without their references. Other flags go to `run`. Exits 1 if a target is missed.
"""

import argparse
import os
import random
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import floors
import trials
from msgspec.structs import replace
from peers import load
from programs import BODIES, output_of

from steadybench import compare
from steadybench.store.folder import Store

STORED, COARSEST = 12, 0.03


def without_reference(run):
    bare = {"reference_value": None, "reference_line": ""}
    return replace(run, reference=None, results=tuple(replace(one, **bare) for one in run.results))


def contest(folder, words, name, sizes, labels, options, flags):
    base, new = sizes
    trials.serving(folder, words, {}, f'[variant.pinned]\nenv.{name} = "{base}"\n')
    chance, place = random.Random(1), folder / f"results-{base}"

    def nights(count, size, save):
        found = []
        for _ in range(count):
            loaded = options.device == "cpu" and chance.random() < 0.5
            run = "run", "--reference=pinned", f"--env={name}={size}", f"--results-dir={place}"
            with load([os.sched_getaffinity(0)]) if loaded else nullcontext():
                how = f"--save={save}", "--compare=nightly", "--format", "json", *flags
                found.append((trials.command(*run, *how, cwd=folder), loaded))
        return found

    nights(STORED, base, "nightly")
    changed, same = nights(options.changed, new, "changed"), nights(options.same, base, "same")
    title = f"{base} against {new}"
    met = trials.change_met(title, [one for one, _ in changed], labels, 0.9, float("inf"))
    met &= not same or trials.same_met(f"{title}, A/A", [one for one, _ in same])
    resolution = trials.median_of([r for one, _ in changed + same for r in one.rows], "resolution")
    store = Store(place)
    history = [without_reference(run) for run in store.runs("nightly")]
    bare = [compare(history, without_reference(run)).to_json() for run in store.runs("changed")]
    rows = [[r for r in one["rows"] if not labels or r["label"] in labels] for one in bare]
    print(
        f"  median resolution {resolution:.1%}; without references"
        f" {trials.median_of([r for one in bare for r in one['rows']], 'resolution'):.1%}, found in"
        f" {sum(all(r['verdict'] == 'regressed' for r in own) for own in rows)} of {len(rows)}"
    )
    for state in sorted({loaded for _, loaded in changed + same}):
        own = [row for one, loaded in changed + same if loaded == state for row in one.rows]
        moved = trials.median_of(own, "machine_change")
        print(f"  machine_change {'with' if state else 'without'} the load: {moved:+.1%}")
    return met and (options.device == "cpu" or resolution <= COARSEST)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--baselines", type=Path, metavar="DIR")
    parser.add_argument("--changed", type=int, default=20, help="tries with the change")
    parser.add_argument("--same", type=int, default=20, help="tries without")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.device == "cpu":
            output_of(["cc", "-O2", BODIES / "loops.c", "-o", folder / "loop"])
            return not contest(folder, ["./loop"], "STEPS", (2000, 2100), (), options, flags)
        words = [floors.compiled("cuda", options.baselines, folder), "serve"]
        labels = list(floors.KERNELS.values())
        met = [
            contest(folder, words, "KERNELS", sizes, labels, options, flags)
            for sizes in ((10, 11), (20, 21))
        ]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
