"""Building the C extension where something that it needs is lacking."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# As an interpreter whose headers were never installed sees itself.
WITHOUT_HEADERS = """
import runpy, sysconfig
get_path = sysconfig.get_path
sysconfig.get_path = lambda key, *a, **k: "absent" if key == "include" else get_path(key, *a, **k)
runpy.run_path("setup.py")
"""


@pytest.mark.parametrize(
    ("compiler", "required", "words"),
    [("absent-cc", "", "no C compiler absent-cc"), ("false", "1", "install python3-dev")],
)
def test_what_is_lacking_is_named_and_stops_only_a_build_that_needs_it(compiler, required, words):
    pytest.importorskip("setuptools")
    shutil.copy(ROOT / "setup.py", ".")
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_HEADERS, "build_ext"],
        env=os.environ | {"CC": compiler, "STEADYBENCH_REQUIRE_EXTENSION": required},
        capture_output=True,
        text=True,
    )
    assert words in done.stderr
    assert bool(done.returncode) == bool(required)
