"""Remake docs/dashboard.png from real measurements of the built-in suite.

    python benchmarks/screenshot.py

The history has one true change: its last run lacks the jemalloc that the others preload. Needs
chromium and chromedriver on PATH, and jemalloc (Debian: libjemalloc2).
"""

import argparse
import ctypes.util
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
import browsing  # noqa: E402

RUNS_BEFORE = 6


def steadybench(*arguments: str | Path) -> str:
    command = [sys.executable, "-m", "steadybench", *arguments]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(results: Path) -> None:
    library = ctypes.util.find_library("jemalloc") or sys.exit("needs jemalloc")
    preload = f"LD_PRELOAD={library}"
    cases = "--backend", "host", "--filter", "threads:1"
    common = *cases, "--machine", "vm", "--results-dir", results, "--fail-on", "none"
    for variables in [("--env", preload)] * RUNS_BEFORE + [()]:
        steadybench("run", "--save", "main", *variables, *common)
    steadybench("run", "--save", "jemalloc-again", "--compare", "main", "--env", preload, *common)
    steadybench("ab", "--save", "glibc-vs-jemalloc", "--new-env", preload, *common)


def photograph(results: Path, picture: Path) -> None:
    index = Path(steadybench("dashboard", "--results-dir", results).strip())
    with browsing.launched("chromium", results) as tab:
        tab.resize((1100, 720))
        tab.load(index.absolute(), theme="light").driver.save_screenshot(picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--output", type=Path, default=ROOT / "docs" / "dashboard.png")
    parser.add_argument("--results-dir", type=Path, help="keep the runs here; reuse any found")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        results = (arguments.results_dir or Path(scratch)).absolute()
        if not (results / "runs").is_dir():
            measure(results)
        photograph(results, arguments.output)


if __name__ == "__main__":
    main()
