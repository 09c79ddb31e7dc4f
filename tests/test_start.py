"""A command loads only the libraries that it always needs."""

import subprocess
import sys

import pytest

HEAVY = {"numpy", "scipy", "rich", "httpx", "jinja2", "plotly", "psutil"}


@pytest.mark.parametrize(
    ("modules", "needed"),
    [("list_ show import_ export publish amend", set()), ("run compare changes status", {"numpy"})],
)
def test_commands_start_without_libraries_that_they_may_not_use(modules, needed):
    imports = ", ".join(f"steadybench.cli.{name}" for name in ["main", *modules.split()])
    script = f"import sys, {imports}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert HEAVY.intersection(loaded) == needed
