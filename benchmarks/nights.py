"""Nightly runs beside a reference: what they resolve, and whom they blame.

    python benchmarks/nights.py cpu
    python benchmarks/nights.py cuda --baselines ../shared/baselines

Twelve runs are stored, and each try is then judged against them. On the CPU the work is a served
loop of lookups and a plain command, 5% more of each is the change, and a load comes and goes
between runs. On the GPU it is the plain-C floor, with 10 against 11 kernels and 20 against 21. The
same runs are also judged without their references. Other flags go to `run`. Exits 1 if a target is
missed.
"""

import argparse
import os
import random
import sys
import tempfile
from collections import defaultdict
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
WHOLE = '[[benchmark]]\nname = "command"\ncommand = "./arithmetic 15000"\n'


def without_reference(run):
    bare = {"reference_value": None, "reference_line": ""}
    return replace(run, reference=None, results=tuple(replace(one, **bare) for one in run.results))


def contest(folder, words, name, sizes, labels, options, flags):
    base, new = sizes
    more = WHOLE * (options.device == "cpu") + f'[variant.pinned]\nenv.{name} = "{base}"\n'
    trials.serving(folder, words, {}, more)
    chance, place = random.Random(1), folder / f"results-{base}"

    def nights(count, size, save):
        found = []
        for _ in range(count):
            loaded = options.device == "cpu" and chance.random() < 0.5
            run = "run", "--reference=pinned", f"--env={name}={size}", f"--results-dir={place}"
            against = ["--compare=nightly"] * (save != "nightly")
            with load([os.sched_getaffinity(0)]) if loaded else nullcontext():
                how = f"--save={save}", *against, "--format", "json", *flags
                found.append((trials.command(*run, *how, cwd=folder), loaded))
        return found

    # With --same 0, the later of these are the tries without a change.
    stored = nights(STORED, base, "nightly")[STORED // 2 :]
    changed = nights(options.changed, new, "changed")
    same = nights(options.same, base, "same")
    title = f"{base} against {new}"
    met = trials.change_met(title, [one for one, _ in changed], labels, 0.9, float("inf"))
    met &= trials.same_met(f"{title}, A/A", [one for one, _ in same or stored])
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
    moves = defaultdict(list)
    for one, loaded in changed + same:
        for row in one.rows:
            moves[row["label"], "with" if loaded else "without"].append(row)
    for (label, state), own in sorted(moves.items()) if options.device == "cpu" else ():
        moved = trials.median_of(own, "machine_change")
        print(f"  {label}, machine_change {state} the load: {moved:+.1%}")
    return met and (options.device == "cpu" or resolution <= COARSEST)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--baselines", type=Path, metavar="DIR")
    parser.add_argument("--kernels", type=int, nargs="+", default=[10, 20], help="of the base")
    parser.add_argument("--changed", type=int, default=20, help="tries with the change")
    parser.add_argument("--same", type=int, default=20, help="tries without")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.device == "cpu":
            for program, *kind in (["loop"], ["arithmetic", "-DARITHMETIC"]):
                output_of(["cc", "-O2", *kind, BODIES / "loops.c", "-o", folder / program])
            return not contest(folder, ["./loop"], "STEPS", (2000, 2100), (), options, flags)
        words = [floors.compiled("cuda", options.baselines, folder), "serve"]
        labels = list(floors.KERNELS.values())
        met = [
            contest(folder, words, "KERNELS", (kernels, kernels + 1), labels, options, flags)
            for kernels in options.kernels
        ]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
