import json
import os
import subprocess
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from steadybench.cli import main
from steadybench.machine.gpu import GpuWatch
from steadybench.runner import context
from steadybench.runner.serving import blocks, long_run, pace, turn_length
from steadybench.tasks.measure import ab_stop_rule

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")

# Thousands of command lines run in this process, and a parser takes 10 ms to build.
main._command_of = cache(main._command_of)

CUDA_STAND_IN = Path(__file__).parent / "cuda_stand_in"
SHARED = Path(__file__).parents[2] / "shared"


def pytest_collection_modifyitems(items):
    """The manual's tests are the longest. Last, they would leave the other worker idle."""
    items.sort(key=lambda item: item.path.name != "test_docs.py")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@pytest.fixture(autouse=True)
def _own_folder_and_machine(tmp_path, monkeypatch):
    """Each test has a folder of its own, and does not wait for another test's measuring."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STEADYBENCH_LOCK", str(tmp_path / "machine.lock"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("RUNNER_NAME", "rig")
    # Or in each child that imports NumPy, idle threads would spin on the other tests' cores.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setattr(os, "fsync", lambda file: None)  # only a loss of power would show it


@pytest.fixture
def cli(capfd):
    """Runs a command line in this process."""

    def run(*arguments):
        code = main.execute([str(argument) for argument in arguments])
        return Outcome(code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of real samples and history beside the checkout, which is not distributed."""
    if not SHARED.is_dir():
        pytest.skip("needs the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def cuda_libraries(tmp_path_factory):
    """A folder with the stand-ins for the driver and, in `lib`, for CUPTI."""
    folder = tmp_path_factory.mktemp("cuda")
    (folder / "lib").mkdir()
    for source, file in ("driver.c", "libcuda.so.1"), ("cupti.c", "lib/libcupti.so.13"):
        options = ["-w", "-shared", "-fPIC", f"-Wl,-soname,{Path(file).name}", "-o", folder / file]
        driver = ["-Wl,--no-as-needed", folder / "libcuda.so.1"] * (source == "cupti.c")
        subprocess.run(["cc", *options, CUDA_STAND_IN / source, *driver], check=True)
    return folder


@pytest.fixture
def cuda(cuda_libraries, monkeypatch, tmp_path):
    """A machine with an NVIDIA GPU's file, where programs can `import gpu`."""
    (tmp_path / "root/dev").mkdir(parents=True)
    (tmp_path / "root/dev/nvidia0").touch()
    (tmp_path / "root/proc").symlink_to("/proc")
    monkeypatch.setattr(context, "GpuWatch", partial(GpuWatch, root=tmp_path / "root"))
    monkeypatch.setattr(GpuWatch, "gpus", [])
    monkeypatch.setenv("STAND_IN", str(cuda_libraries))
    monkeypatch.setenv("PYTHONPATH", str(CUDA_STAND_IN))


@pytest.fixture
def brief_long_runs(monkeypatch):
    """For tests that do not ask how a served case warms up or stalls."""
    monkeypatch.setattr(long_run, "_SECONDS_FROM", {0: 0.005})


@pytest.fixture
def brief_pairs(brief_long_runs, monkeypatch):
    """For tests in which no real timing decides: the fewest blocks, after the least warm-up."""
    monkeypatch.setattr(blocks, "LONGEST_CASE", 0)
    monkeypatch.setattr(blocks, "_SECONDS_FOR_CALLS", 0)
    monkeypatch.setattr(pace, "_LONGEST_WARM_UP", 0)
    monkeypatch.setattr(pace, "_WATCHED_SECONDS", 0)
    monkeypatch.setattr(turn_length, "_LONG_SECONDS", 0)


@pytest.fixture(autouse=True)
def _no_calls_counted_unasked(request, monkeypatch):
    """Most tests' rows are not `unchanged`, and would each cost two more launches of a side."""
    if "counting_calls" not in request.fixturenames:
        monkeypatch.setattr(ab_stop_rule, "_MAY_DIFFER", ())


@pytest.fixture
def counting_calls(brief_pairs):
    """Brief pairs, after which calls are counted as they are for a user."""
