"""Whether anything is lost to kills, a full disk, a read-only folder or writers side by side.

    python benchmarks/durability.py [--kills 200]

The disks are small memory file systems, mounted in a namespace of the command's own by `unshare`.
Exits 1 if a finished run is damaged or gone, a child lives on, or a message is not clear.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path

import psutil
from costs import STEADYBENCH

from steadybench.store.files import read_run

RESULTS, BENCHMARKS, WRITERS = Path(".steadybench"), 12, 8
COMMANDS = {
    "run": "run --resume --save measured --iterations 2 --fail-on failure",
    "import": "import lines.jsonl --from jsonl --save imported",
    "publish": "publish --remote remote.git --branch results",
}
SIZES = {"measured": BENCHMARKS, "imported": 500}


def start(line: str, *before: str) -> subprocess.Popen[str]:
    command = [*before, *STEADYBENCH, *line.split()]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish(process: subprocess.Popen[str]) -> str | None:
    """What went wrong, if anything did."""
    said = process.communicate()[1]
    return f"exit {process.returncode}: {said[-300:]}" if process.returncode else None


def stored(root: Path = RESULTS) -> dict[str, bytes]:
    """Each finished run. One that cannot be read, or is not whole, ends the script."""
    found = {}
    for path in root.glob("runs/*/[!.]*"):
        run = read_run(path)
        if [result.status for result in run.results] != ["ok"] * SIZES[run.name]:
            sys.exit(f"{path} is not whole")
        found[path.name] = path.read_bytes()
    return found


def published() -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as clone:
        subprocess.run(["git", "clone", "-q", "--branch=results", "remote.git", clone], check=True)
        return stored(Path(clone))


def survivors(seconds: float = 3) -> list[str]:
    """Processes that still work in this folder after some time."""
    deadline, here = time.monotonic() + seconds, str(Path.cwd())
    while True:
        found = [
            " ".join(process.info["cmdline"] or ())
            for process in psutil.process_iter(["cwd", "cmdline"])
            if process.pid != os.getpid() and (process.info["cwd"] or "").startswith(here)
        ]
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.05)


def kills(count: int) -> Iterator[str | None]:
    chance, seconds, hits = random.Random(0), {}, Counter()
    for name, line in COMMANDS.items():
        started = time.perf_counter()
        yield finish(start(line))
        seconds[name] = time.perf_counter() - started
    while hits.total() < count:
        name, before = chance.choice(list(COMMANDS)), stored()
        if name == "publish":
            yield finish(start(COMMANDS["import"]))
        victim = start(COMMANDS[name])
        with suppress(subprocess.TimeoutExpired):
            victim.wait(seconds[name] * chance.uniform(0.3, 1))
        victim.kill()
        ending = finish(victim)
        hits[name] += victim.returncode < 0
        yield ending if victim.returncode > 0 else None
        yield from (f"{name} left {child}" for child in survivors())
        yield None if before.items() <= stored().items() else f"{name} lost a finished run"
    yield from (finish(start(line)) for line in COMMANDS.values())
    yield None if published() == stored() else "the branch differs from the folder"
    print(f"killed: {dict(hits)}; {len(stored())} finished runs")


def bad_disk(spoil: str, words: str) -> Iterator[str | None]:
    """A finished run is on the disk before it is spoilt. The disk is copied out afterwards."""
    Path("disk").mkdir(exist_ok=True)
    for name in ("run", "import"):
        copy = Path(tempfile.mkdtemp(dir="."))
        script = (
            f'mount -t tmpfs -o size=4m none disk && "$@" 2>/dev/null && {spoil}; '
            f'"$@"; code=$?; cp -r disk/runs {copy}; exit $code'
        )
        inside = "unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"
        said = finish(start(f"{COMMANDS[name]} --results-dir disk", *inside)) or "exit 0"
        print(f"  {name}: {said.splitlines()[-1]}")
        yield None if said.startswith("exit 2") and words in said else f"{name}: {said}"
        yield None if len(stored(copy)) == 1 else f"{name} changed the finished runs"
        yield from survivors()


def writers() -> Iterator[str | None]:
    for name in COMMANDS:
        before = len(stored())
        yield from map(finish, [start(COMMANDS[name]) for _ in range(WRITERS)])
        added = len(stored()) - before
        yield None if added == (0 if name == "publish" else WRITERS) else f"{name} added {added}"
    yield None if published() == stored() else "the branch differs from the folder"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=200)
    trials = {
        "kills": kills(parser.parse_args().kills),
        "full disk": bad_disk("cat /dev/zero > disk/filler 2>/dev/null", "No space left"),
        "read-only disk": bad_disk("mount -o remount,ro disk", "disk"),
        f"{WRITERS} writers": writers(),
    }
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("steadybench.toml").write_text(
            f'[[benchmark]]\nname = "{{n}}"\nmatrix.n = {list(range(BENCHMARKS))}\nspread = 0.99\n'
            "command = \"sh -c 'sleep 60 & sleep 0.02'\"\n"
        )
        lines = ({"label": f"case {n}", "value": 1, "unit": "s"} for n in range(SIZES["imported"]))
        Path("lines.jsonl").write_text("\n".join(map(json.dumps, lines)))
        subprocess.run(["git", "init", "--quiet", "--bare", "remote.git"], check=True)
        faults = 0
        for name, trial in trials.items():
            problems = list(filter(None, trial))
            print(f"{name}: {len(problems)} problems", *problems[:5], sep="\n  ", flush=True)
            faults += len(problems)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
