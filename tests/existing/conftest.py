"""Small suites for other harnesses. Their clock is scripted, so no verdict depends on noise."""

import textwrap
from pathlib import Path

import pytest

from steadybench.runner.serving import long_run

# Each project imports it. Its work takes a little real time, and reports exactly what it is told.
LIBRARY = """
import os, sys, time
now = [0]
timing = sys.modules.get("steadybench.bench.timing")
if timing:
    timing.perf_counter_ns = lambda: now[0]
COST = 1000

def work(units=1, answer=None):
    now[0] += COST * units
    time.sleep(2e-4)
    return answer

def fixed(units=1):
    now[0] += 1000 * units
    time.sleep(2e-4)

def log(text):
    with open(os.environ["LOG"], "a") as file:
        print(text, file=file)
"""


@pytest.fixture
def project(monkeypatch, tmp_path):
    """Writes files beside the library."""
    monkeypatch.setattr(long_run, "_SECONDS_FROM", {0: 0.005})
    monkeypatch.setenv("LOG", str(tmp_path / "log"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # they double pytest's start
    (root := tmp_path / "project").mkdir()
    monkeypatch.chdir(root)

    def write(files):
        for name, text in {"library.py": LIBRARY, **files}.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(textwrap.dedent(text))
        return root

    return write
