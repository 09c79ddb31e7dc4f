"""How often `ab` finds a real change, and how often it cries wolf, on a real runtime.

    python benchmarks/ab_trials.py --baselines ../shared/baselines --backend opencl --same 100

It compiles the plain-C floor in DIR, whose variable KERNELS sets the size of a batch, and runs the
`ab` command on it: 10 kernels against 11, then 10 against 10. Exits 1 if a target is missed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import floors

from steadybench.model.plan import Request, Variant
from steadybench.model.progress import Progress
from steadybench.plan.planning import plans_for
from steadybench.suites.config import Config

LEAST_FOUND, MOST_ALARMS, MOST_SECONDS = 0.95, 0.05, 20


def trial(config: Path, kernels: int, flags: list[str]) -> tuple[list[dict], float]:
    sides = ["--base-env", "KERNELS=10", "--new-env", f"KERNELS={kernels}"]
    command = ["ab", "--config", config, "--no-save", "--format", "json", *sides, *flags]
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "steadybench", *command], capture_output=True)
    if done.returncode > 1:
        sys.exit(done.stderr.decode())
    return json.loads(done.stdout)["rows"], time.perf_counter() - started


def change_met(config: Path, tries: int, flags: list[str]) -> bool:
    trials = [trial(config, 11, flags) for _ in range(tries)]
    judged = [
        [row for row in rows if row["label"] in floors.KERNELS.values()] for rows, _ in trials
    ]
    found = sum([row["verdict"] for row in rows] == ["regressed"] * 2 for rows in judged)
    seconds = [took for _, took in trials]
    change = statistics.median(row["change"] for rows in judged for row in rows)
    print(
        f"10 against 11: both kernel cases regressed in {found} of {tries} tries, by {change:+.1%};"
        f" {statistics.median(seconds):.1f} s a try, {max(seconds):.1f} s at most",
        flush=True,
    )
    return found >= LEAST_FOUND * tries and max(seconds) < MOST_SECONDS


def same_met(config: Path, tries: int, flags: list[str]) -> bool:
    trials = [trial(config, 10, flags) for _ in range(tries)]
    alarms = sum(
        any(row["verdict"] in ("regressed", "improved") for row in rows) for rows, _ in trials
    )
    seconds = statistics.median(took for _, took in trials)
    print(f"10 against 10: an alarm in {alarms} of {tries} tries; {seconds:.1f} s a try")
    return alarms <= MOST_ALARMS * tries


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--baselines", type=Path, required=True, metavar="DIR")
    parser.add_argument("--backend", choices=floors.LINK, default="opencl")
    parser.add_argument("--changed", type=int, default=20, help="tries of 10 against 11")
    parser.add_argument("--same", type=int, default=20, help="tries of 10 against 10")
    options, flags = parser.parse_known_args()  # the other flags go to `ab`
    [plan] = plans_for(Config(), Request(backends=(options.backend,)), [Variant()], Progress())
    if not plan.devices:
        sys.exit(plan.benchmarks[0].error)
    print(f"{options.backend}: {plan.devices[0].name}, driver {plan.devices[0].driver}")
    with tempfile.TemporaryDirectory() as folder:
        floors.compiled(options.backend, options.baselines, Path(folder))
        variables = floors.runtime_variables(plan.benchmarks[0])
        config = Path(folder, "steadybench.toml")
        config.write_text(
            '[[benchmark]]\nname = "floor"\ncommand = "./floor serve"\nformat = "serve"\n'
            + "".join(f"env.{name} = {json.dumps(text)}\n" for name, text in variables.items())
        )
        parts = (change_met, options.changed), (same_met, options.same)
        met = [part(config, tries, flags) for part, tries in parts if tries]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
