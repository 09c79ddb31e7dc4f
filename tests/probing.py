"""Talking to the built-in suite's program, and building small libraries to put in its way."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import cache

import pytest

from steadybench.model.plan import Request, Variant
from steadybench.model.progress import Progress
from steadybench.plan.context import Context
from steadybench.plan.providers.builtin.survey import look_at
from steadybench.probe.cases import cases_of
from steadybench.runner.process.launcher import Launcher
from steadybench.suites.config import Config

PROBE = (sys.executable, "-m", "steadybench.probe")


def looked_at(names, env):
    with Launcher() as launcher:
        return look_at(names, Context(Config(), Request(), Variant(env=env), launcher, Progress()))


@cache
def _backend(name):
    return looked_at([name], {})[0]


def command_of(name):
    """The command that serves a back end here. Skips the test if it is absent."""
    backend = _backend(name)
    if backend.survey.problem:
        pytest.skip(f"{name}: {backend.survey.problem}")
    return backend.launch.command


def converse(command, requests, **env):
    return subprocess.run(
        command, input=requests, env=os.environ | env, text=True, capture_output=True, timeout=600
    )


def answers(backend, pattern, iterations=1, **env):
    """One slice of each matching case, by label."""
    chosen = {i: label for i, label in enumerate(cases_of(backend)) if re.search(pattern, label)}
    done = converse(command_of(backend), "".join(f"{i} {iterations}\n" for i in chosen), **env)
    assert chosen
    assert done.returncode == 0, done.stderr
    return dict(zip(chosen.values(), map(json.loads, done.stdout.splitlines()[1:]), strict=True))


def library(path, source, *flags):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-x", "c", "-", "-o", path, *flags]
    subprocess.run(command, input=source, text=True, check=True)
    return str(path)
