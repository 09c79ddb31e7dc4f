"""The user's cache."""

import os
from contextlib import suppress
from pathlib import Path


def cache_folder(kind: str) -> Path:
    """Where checkouts and fetched objects are kept. All of it can be made again."""
    root = _root()
    with suppress(OSError):  # whoever writes there will say so
        root.mkdir(parents=True, exist_ok=True)
        root.chmod(0o700)  # it holds private sources, and whatever their builds wrote
    return root / kind


def explained(error: OSError) -> str:
    """With a remedy if it is about the cache, a folder that the user never named."""
    if not error.filename:
        return str(error)
    problem, path, root = f"{error.filename}: {error.strerror}", Path(str(error.filename)), _root()
    is_in_the_way = path in root.parents and not os.access(path, os.X_OK)
    if not (path.is_relative_to(root) or is_in_the_way) or isinstance(error, FileNotFoundError):
        return problem
    return (
        f"cannot use the cache, where checkouts are kept: {problem}; "
        "set XDG_CACHE_HOME to a folder of your own"
    )


def _root() -> Path:
    try:
        home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    except RuntimeError:  # a container's user may have no home
        home = "/.cache"
    return Path(home, "steadybench").absolute()
