"""Config files and programs with known timings and faults."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil

_SERVER = """
import json, os, sys, time
cases = json.loads(os.environ["CASES"])
with open("starts", "a") as log:
    print(os.getpid(), file=log)
if "EXCLUSIVE" in os.environ:
    import fcntl
    device = open("device", "w")
    try:
        fcntl.flock(device, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        sys.exit("out of device memory")
print("[info] starting {id 0}")
unit = os.environ.get("UNIT", "us")
print(json.dumps([{"label": label, "unit": unit} for label in cases]), flush=True)
for line in sys.stdin:
    index, iterations = map(int, line.split())
    answer = list(cases.values())[index]
    if answer == "crash":
        os.abort()
    if answer == "hang":
        time.sleep(300)
    if isinstance(answer, (int, float)):
        answer *= float(os.environ.get("FACTOR", 1))
    print("working...")
    print(answer if isinstance(answer, str) else json.dumps(answer), flush=True)
"""


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def configure(*benchmarks, more=""):
    tables = (
        "[[benchmark]]\n" + "".join(f"{key} = {_toml(value)}\n" for key, value in one.items())
        for one in benchmarks
    )
    Path("steadybench.toml").write_text("\n".join([*tables, more]))


def shell(name, script, **keys):
    """A benchmark whose script prints "time: 5 ms"."""
    pattern = r"time: (\S+) (\S+)"
    return {
        "name": name,
        "command": ["sh", "-c", script],
        "format": "regex",
        "pattern": pattern,
    } | keys


def reading(name, file, **keys):
    """A benchmark whose launches give the lines of a file in turn, and then its last for ever."""
    script = (
        f'echo "time: $(head -n 1 {file}) ms"; [ "$(wc -l < {file})" -le 1 ] || sed -i 1d {file}'
    )
    return shell(name, script, **keys)


def write_values(file, *values):
    Path(file).write_text("".join(f"{value}\n" for value in values))


def serving(name, cases, env=None, **keys):
    """A serving program. Each case always gives its answer, or is "crash" or "hang"."""
    Path("server.py").write_text(_SERVER)
    return {
        "name": name,
        "command": [sys.executable, "-S", "server.py"],
        "format": "serve",
        "env": {"CASES": json.dumps(cases)} | (env or {}),
    } | keys


def by_label(entries):
    return {entry["label"]: entry for entry in entries}


def spawn(*arguments, **keys):
    command = [sys.executable, "-m", "steadybench", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **keys
    )


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def pids_in(file):
    return [int(word) for word in Path(file).read_text().split()] if Path(file).exists() else []


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
