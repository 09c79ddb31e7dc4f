"""The kernel's files under /sys and /proc. Any of them may be absent or closed to this user."""

from pathlib import Path

ROOT = Path("/")


def text_in(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""


def number_in(path: Path) -> int | None:
    try:
        return int(text_in(path))
    except ValueError:
        return None


def fields_in(path: Path) -> dict[str, str]:
    """The lines "name: value" of a file. Of a name that repeats, the first value."""
    lines = (line.partition(":") for line in reversed(text_in(path).splitlines()))
    return {name.strip(): value.strip() for name, _, value in lines}
