"""Where the files that users' programs load are, and how a file of Python cases is started."""

from __future__ import annotations

from pathlib import Path

_FOLDER = Path(__file__).absolute().parent
INCLUDE = _FOLDER / "include"
SERVER, ALLOCATORS = _FOLDER / "__main__.py", _FOLDER / "allocators.py"


def command(python: str | Path, file: str | Path, harness: str | None = None) -> tuple[str, ...]:
    """Serves a file of cases, or a harness's suite. That interpreter need not have steadybench."""
    return (str(python), str(SERVER), *[f"--{harness}"] * bool(harness), str(file))
