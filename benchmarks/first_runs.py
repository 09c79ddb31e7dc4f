"""A new user's first two runs: how long they take, and whether the second cries wolf.

    python benchmarks/first_runs.py [--repeats 10]

Each repeat is what `make run` does, twice, in an empty folder. Other flags go to `run`. Exits 1
unless every run takes under 45 s, and nine second runs in ten have no alarm.
"""

import argparse
import sys
import tempfile

import trials

MOST_SECONDS, MOST_ALARMS = 45, 0.1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--repeats", type=int, default=10)
    options, flags = parser.parse_known_args()
    longest, alarmed = 0.0, 0
    for _ in range(options.repeats):
        with tempfile.TemporaryDirectory() as folder:
            first, second = (
                trials.command("run", "--format", "json", *flags, cwd=folder) for _ in range(2)
            )
        verdicts = [row["verdict"] for row in second.rows]
        alarms = [row for row in second.rows if row["verdict"] in trials.ALARMS]
        print(
            f"{first.seconds:.0f} s, then {second.seconds:.0f} s: {len(verdicts)} rows,"
            f" {verdicts.count('inconclusive')} inconclusive, {len(alarms)} alarms",
            *(f"({row['label']} {row['change']:+.0%})" for row in alarms),
            flush=True,
        )
        longest, alarmed = max(longest, first.seconds, second.seconds), alarmed + bool(alarms)
    print(f"{longest:.0f} s at most; an alarm in {alarmed} of {options.repeats} repeats")
    return 0 if longest < MOST_SECONDS and alarmed <= MOST_ALARMS * options.repeats else 1


if __name__ == "__main__":
    sys.exit(main())
