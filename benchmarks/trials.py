"""Repeated comparisons through the command line, and how they score."""

import json
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

MOST_ALARMS, LEAST_COVERED = 0.05, 0.97
ALARMS = ("regressed", "improved")


class Trial(NamedTuple):
    rows: list[dict]
    seconds: float


def command(*words, cwd=None) -> Trial:
    started = time.perf_counter()
    whole = [sys.executable, "-m", "steadybench", *map(str, words)]
    done = subprocess.run(whole, capture_output=True, text=True, cwd=cwd)
    seconds = time.perf_counter() - started
    if done.returncode > 1:
        sys.exit(f"{whole} exited {done.returncode}:\n{done.stdout[-2000:]}{done.stderr}")
    return Trial(json.loads(done.stdout).get("rows", []) if "json" in words else [], seconds)


def serving(folder: Path, words: list, variables: dict[str, str], more: str = "") -> Path:
    """A config file for one serving program."""
    config = folder / "steadybench.toml"
    config.write_text(
        f'[[benchmark]]\nname = "trial"\ncommand = {json.dumps(list(map(str, words)))}\n'
        'format = "serve"\n'
        + "".join(f"env.{name} = {json.dumps(text)}\n" for name, text in variables.items())
        + more
    )
    return config


def change_met(title: str, trials: list[Trial], labels, share: float, seconds: float) -> bool:
    """A try has found the change if all of these rows regressed, in time."""
    rows = [[row for row in one.rows if not labels or row["label"] in labels] for one in trials]
    found = sum(
        one.seconds <= seconds and all(row["verdict"] == "regressed" for row in own)
        for one, own in zip(trials, rows, strict=True)
    )
    print(f"{title}: found in {found} of {len(trials)} tries{_took(trials)}")
    _print_rows(trials)
    return found >= share * len(trials)


def same_met(title: str, trials: list[Trial]) -> bool:
    alarms = sum(any(row["verdict"] in ALARMS for row in one.rows) for one in trials)
    intervals = [row["interval"] for one in trials for row in one.rows if row["interval"]]
    covered = sum(low <= 0 <= high for low, high in intervals)
    print(
        f"{title}: an alarm in {alarms} of {len(trials)} tries;"
        f" {covered} of {len(intervals)} intervals hold zero{_took(trials)}"
    )
    _print_rows(trials)
    return alarms <= MOST_ALARMS * len(trials) and covered >= LEAST_COVERED * len(intervals)


def median_of(rows: list[dict], key: str) -> float:
    return statistics.median([row[key] for row in rows if row.get(key) is not None] or [0])


def _took(trials: list[Trial]) -> str:
    seconds = [one.seconds for one in trials]
    return f"; {statistics.median(seconds):.2f} s a try, {max(seconds):.2f} s at most"


def _print_rows(trials: list[Trial]) -> None:
    for label in dict.fromkeys(row["label"] for one in trials for row in one.rows):
        rows = [row for one in trials for row in one.rows if row["label"] == label]
        verdicts = ", ".join(f"{n} {v}" for v, n in Counter(r["verdict"] for r in rows).items())
        methods = "/".join(sorted({row.get("method") or "history" for row in rows}))
        print(
            f"  {label[:50]}: {verdicts}; at the median {median_of(rows, 'base'):.4g}"
            f" {rows[0]['unit']}, {median_of(rows, 'change'):+.2%},"
            f" resolution {median_of(rows, 'resolution'):.2%},"
            f" {median_of(rows, 'pairs'):.0f} pairs, {methods}",
            flush=True,
        )
