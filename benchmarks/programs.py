"""Building and running the programs in bodies/."""

import os
import subprocess
from pathlib import Path

from steadybench.bench.launch import INCLUDE

BODIES = Path(__file__).absolute().parent / "bodies"
_FLAGS = {
    "header": [f"-I{INCLUDE}"],
    "google": ["-DGOOGLE", "-lbenchmark"],
    "command": ["-DCOMMAND"],
}


def built(kind: str, folder: Path) -> Path:
    program = folder / kind
    if not program.exists():
        # Aligned, so that the same function costs the same in each program.
        options = ["-O2", "-falign-functions=64", "-falign-loops=32"]
        output_of(["c++", *options, BODIES / "host.cpp", *_FLAGS[kind], "-o", program])
    return program


def output_of(command, cwd=None, **variables: str) -> str:
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"{done.args} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout
