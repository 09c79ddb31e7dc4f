"""A command loads only the libraries that it always needs."""

import subprocess
import sys

import pytest

from steadybench.cli.main import module_of

HEAVY = {"numpy", "scipy", "rich", "httpx", "jinja2", "plotly", "psutil", "matplotlib"}


@pytest.mark.parametrize(
    ("commands", "needed"),
    [("list show import export publish amend", set()), ("run compare changes status", {"numpy"})],
)
def test_commands_start_without_libraries_that_they_may_not_use(commands, needed):
    imports = ", ".join(["steadybench.cli.main", *map(module_of, commands.split())])
    script = f"import sys, {imports}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert HEAVY.intersection(loaded) == needed
