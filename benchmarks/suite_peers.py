"""The harnesses' own ways to compare two versions, each run as its users run it.

A `Harness` has two folders, with the base and the new code. Its `compared` gives the rows that
each of its rules flags, and its `plain` one short run of one folder.
"""

import json
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import mkdtemp
from typing import NamedTuple

from steadybench.formats import readers
from steadybench.model.benchmark import Interpretation
from steadybench.model.units import conversion
from steadybench.plan.existing_suites import asv_folder

THRESHOLD = 0.02
Flagged = dict[str, dict[str, int]]  # by rule and label: 1 for slower, -1 for faster


class Level(NamedTuple):
    """Of a row in one plain run, in seconds."""

    median: float
    least: float


def run(*words: object, cwd: Path, **env: str) -> str:
    variables = ["env", *(f"{name}={value}" for name, value in env.items())]
    done = subprocess.run([*variables, *map(str, words)], cwd=cwd, capture_output=True, text=True)
    return done.stdout + done.stderr


def levels_in(file: Path, name: str, *metrics: str) -> dict[str, Level]:
    how = Interpretation(format=name, metrics=metrics)
    levels = {}
    for one in readers.read_saved(how, readers.output_in(file), ""):
        if one.value and (factor := conversion(one.unit, "s")):
            levels[one.label] = Level(factor * one.value, factor * min(one.samples))
    return levels


def _import_path(tree: Path) -> str:
    return f"{tree / 'src'}:{tree}"


class Pytest:
    def __init__(self, python: str, path: str, labels: list[str]) -> None:
        self._python, self._path, self._labels = python, path, labels

    def _run(self, tree: Path, seconds: float, *flags: str) -> str:
        names = {label.partition("[")[0].rpartition("::")[2] for label in self._labels}
        return run(
            *(self._python, "-m", "pytest", self._path, "-k", " or ".join(names)),
            *("--benchmark-only", f"--benchmark-max-time={seconds}", *flags),
            cwd=tree,
            PYTHONPATH=_import_path(tree),
            COLUMNS="500",
        )

    def plain(self, tree: Path) -> dict[str, Level]:
        self._run(tree, 0.03, f"--benchmark-json={tree / 'plain.json'}")
        found = levels_in(tree / "plain.json", "pytest-benchmark", "median")
        # The file has node ids, and `--pytest` gives one only where a test has a namesake.
        return {
            node if node in self._labels else node.partition("::")[2]: level
            for node, level in found.items()
        }

    def compared(self, base: Path, new: Path, seconds: float) -> Flagged:
        each, storage = seconds / len(self._labels) / 2, f"--benchmark-storage={mkdtemp(dir=base)}"
        rule = f"--benchmark-compare-fail=min:{THRESHOLD:.0%}"  # its steadiest statistic
        self._run(base, each, storage, "--benchmark-autosave")
        text = self._run(new, each, storage, "--benchmark-compare", rule)
        return {rule: dict.fromkeys(re.findall(r"(\S+) \(\d+_\w+\) - Field 'min' has", text), 1)}


class Asv:
    """Its environment sees the packages of `python`, and a commit is installed as a path."""

    def __init__(self, python: str, path: str, labels: list[str]) -> None:
        self._python, self._path = python, path
        names = {re.escape(label.partition(" ")[0]) for label in labels}
        self._chosen = "--bench", f"^({'|'.join(names)})"

    def _asv(self, tree: Path, *words: str, **env: str) -> str:
        site = "import sysconfig; print(sysconfig.get_path('purelib'))"
        packages = run(self._python, "-c", site, cwd=tree).strip()
        (script := tree / "install.py").write_text(
            "import sys, sysconfig\n"
            f"paths = [sys.argv[1] + '/src', sys.argv[1], {packages!r}]\n"
            "open(sysconfig.get_path('purelib') + '/project.pth', 'w').write('\\n'.join(paths))\n"
        )
        config = {"version": 1, "project": "project", "repo": ".", "branches": ["HEAD"]}
        config |= {"environment_type": "virtualenv", "build_command": [], "uninstall_command": []}
        config |= {"install_command": [f"python {script} {{build_dir}}"]}
        config |= {"benchmark_dir": str(asv_folder(tree / self._path)), "results_dir": "peer"}
        (tree / "peer.json").write_text(json.dumps(config))
        asv = self._python, "-m", "asv", "--config", "peer.json"
        if not (tree / ".asv-machine.json").exists():
            run(*asv, "machine", "--yes", cwd=tree, HOME=str(tree))
        return run(*asv, *words, *self._chosen, cwd=tree, HOME=str(tree), **env)

    def plain(self, tree: Path) -> dict[str, Level]:
        shutil.rmtree(tree / "peer", ignore_errors=True)
        brief = "-a", "rounds=1", "-a", "repeat=7", "-a", "warmup_time=0.02", "--record-samples"
        own = "--python=same", "--set-commit-hash=HEAD"
        self._asv(tree, "run", *own, *brief, ASV_PYTHONPATH=_import_path(tree))
        [file] = (tree / "peer").glob("*/*-*.json")
        return levels_in(file, "asv")

    def compared(self, base: Path, new: Path, seconds: float) -> Flagged:
        """A first run makes its environment, and shows how many rounds fit into the time."""
        run("git", "commit", "--all", "--allow-empty", "-m", "edit", cwd=new, **_NOBODY)
        flags = "--interleave-rounds", f"--factor={1 + THRESHOLD}", "HEAD~", "HEAD"
        self._asv(new, "continuous", "--quick", *flags)
        started = time.monotonic()
        text = self._asv(new, "continuous", *flags)
        if (rounds := round(2 * seconds / (time.monotonic() - started))) > 2:
            started = time.monotonic()
            text = self._asv(new, "continuous", "-a", f"rounds={rounds}", *flags)
        self.seconds = time.monotonic() - started
        run("git", "reset", "HEAD~", cwd=new)
        marked = re.findall(r"(?m)^\| ([-+]) .*\| (\S+)[^|]*\|$", text)
        return {"asv continuous": {name: 1 if mark == "+" else -1 for mark, name in marked}}


_NOBODY = {
    f"GIT_{who}_{what}": "benchmark"
    for who in ("AUTHOR", "COMMITTER")
    for what in ("NAME", "EMAIL")
}


class GoogleBenchmark:
    _REPETITIONS = 9  # the fewest for which compare.py trusts its U test

    def __init__(self, program: str, compare_py: Path, labels: list[str]) -> None:
        self._program, self._compare_py, self._rows = program, compare_py, len(labels)
        self._chosen = f"--benchmark_filter=^({'|'.join(labels)})$"

    def plain(self, tree: Path) -> dict[str, Level]:
        flags = "--benchmark_min_time=0.01", "--benchmark_repetitions=3"
        run(f"./{self._program}", self._chosen, *flags, "--benchmark_out=plain.json", cwd=tree)
        return levels_in(tree / "plain.json", "google-benchmark")

    def compared(self, base: Path, new: Path, seconds: float) -> Flagged:
        """A repetition overshoots its least time by about half."""
        each = seconds / self._rows / 2 / self._REPETITIONS / 1.5
        run(
            *(sys.executable, self._compare_py, "--dump_to_json=compared.json", "benchmarks"),
            *(base / self._program, new / self._program, self._chosen),
            *(f"--benchmark_repetitions={self._REPETITIONS}", f"--benchmark_min_time={each}"),
            "--benchmark_enable_random_interleaving=true",
            cwd=new,
        )
        flagged = defaultdict(int)
        for row in json.loads((new / "compared.json").read_text()):
            if row.get("utest") and row["utest"]["time_pvalue"] < 0.05:
                old, now = (
                    median(one[key] for one in row["measurements"])
                    for key in ("real_time", "real_time_other")
                )
                flagged[row["name"]] = (now / old > 1 + THRESHOLD) - (now / old < 1 - THRESHOLD)
        return {"compare.py": flagged}
