"""Where the files that users' programs load are, and how a file of Python cases is started."""

from __future__ import annotations

from pathlib import Path

_FOLDER = Path(__file__).absolute().parent
INCLUDE = _FOLDER / "include"
SERVER, ALLOCATORS = _FOLDER / "__main__.py", _FOLDER / "allocators.py"


def command(python: str | Path, file: str | Path) -> tuple[str, ...]:
    """Serves the cases of `file`. That interpreter need not have steadybench installed."""
    return (str(python), str(SERVER), str(file))
