"""Runs as a project of airspeed velocity, the peer that speeds are measured against."""

import functools
import json
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from steadybench.model.run import Run


def write_asv_project(runs: Sequence[Run], folder: Path) -> list[str]:
    """asv keeps one result per commit, so each run gets a commit. Its name is a parameter."""

    def save(path: str, document: object) -> None:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(json.dumps(document))

    results = {result.key: result for run in runs for result in run.results}
    names = {
        key: re.sub(r"\W", "_", f"b{n} {key[1]}", flags=re.ASCII) for n, key in enumerate(results)
    }
    described = {
        name: {"name": name, "params": [], "param_names": [], "type": "track", "version": "1"}
        | {"unit": results[key].unit}
        for key, name in names.items()
    }
    save("asv.conf.json", {"version": 1, "project": "history", "repo": ".", "branches": ["main"]})
    save("results/benchmarks.json", described | {"version": 2})
    commits = _commits(runs, folder)
    for run, commit in zip(runs, commits, strict=True):
        save(f"results/{run.machine}/machine.json", {"machine": run.machine, "version": 1})
        document = {
            "version": 2,
            "commit_hash": commit,
            "env_name": run.name,
            "date": round(run.date.timestamp() * 1000),
            "params": {"machine": run.machine, "run": run.name},
            "python": "3",
            "requirements": {},
            "env_vars": {},
            "durations": {},
            "result_columns": ["result", "params", "version"],
            "results": {names[r.key]: [[r.value], [], "1"] for r in run.results},
        }
        save(f"results/{run.machine}/{commit[:8]}-{run.name}.json", document)
    return commits


def _commits(runs: Sequence[Run], folder: Path) -> list[str]:
    git = functools.partial(subprocess.check_output, cwd=folder, text=True)
    stream = "".join(
        f"commit refs/heads/main\ncommitter run <> {run.date.timestamp():.0f} +0000\ndata 0\n\n"
        for run in runs
    )
    git(["git", "init", "--quiet", "--initial-branch=main"])
    git(["git", "fast-import", "--quiet"], input=stream)
    return git(["git", "rev-list", "--reverse", "main"]).split()
