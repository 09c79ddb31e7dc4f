"""What a file's name tells of its run, so that runs can be chosen without being opened."""

import os
import re
import time
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from steadybench.model.run import Run

COMMIT_DIGITS = 12
_CLOCK_SLACK = timedelta(days=1)  # for local times without a zone, and clocks that are a little off
_OURS = re.compile(
    r"(\d{8}T\d{6}\.\d{6}Z)_([0-9A-Za-z]+)-m([0-9a-f]{8})(?:-c([0-9a-f]+))?(?:-p(\d{1,12}))?\.json"
)
_UPSTREAM = re.compile(r"(.+)_(\d{8})_(\d{6})\.json")


class Entry(NamedTuple):
    """None stands for what only the file's content can tell."""

    folder: Path
    file: str
    date: datetime | None = None
    machine: str | None = None  # as `digest` gives it
    commit: str | None = None  # its first digits
    position: int | None = None
    id: str | None = None

    @property
    def path(self) -> Path:
        return self.folder / self.file


def new_id() -> str:
    """Later ones sort later, also than the hexadecimal ones of old, and so order runs that tie."""
    return f"t{time.time_ns() // 1000:013x}{os.urandom(3).hex()}"


def is_ahead(date: datetime) -> bool:
    """Whether nothing can have been measured at that time yet."""
    return date > datetime.now(UTC) + _CLOCK_SLACK


def is_plausible(date: datetime) -> bool:
    """Near the ends of the calendar, adding a day or changing the zone would overflow."""
    return 1900 <= date.year < 3000


def may_be_after(entry: Entry, date: datetime) -> bool:
    """The time in an upstream file's name may be hours from the run's own."""
    return entry.date is None or date - entry.date <= _CLOCK_SLACK


def digest(text: str) -> str:
    return f"{crc32(text.encode(errors='backslashreplace')):08x}"


def stamp(date: datetime) -> str:
    date = date.astimezone(UTC)
    return f"{date.year:04}{date:%m%dT%H%M%S.%f}Z"


def file_name(run: Run) -> str:
    plain_id = run.id if re.fullmatch(r"[0-9A-Za-z]{1,32}", run.id) else digest(run.id)
    parts = [f"{stamp(run.date)}_{plain_id}", f"m{digest(run.machine)}"]
    if run.commit and re.fullmatch(r"[0-9a-f]+", run.commit.hash):
        parts.append(f"c{run.commit.hash[:COMMIT_DIGITS]}")
    if run.position is not None and 0 <= run.position < 10**12:
        parts.append(f"p{run.position}")
    return "-".join(parts) + ".json"


def our_entries(folder: Path) -> list[Entry]:
    entries = []
    for file in json_files(folder):
        if (match := _OURS.fullmatch(file)) and (date := _date(match[1])):
            position = None if match[5] is None else int(match[5])
            entries.append(Entry(folder, file, date, match[3], match[4], position, match[2]))
        else:
            entries.append(Entry(folder, file))
    return entries


def upstream_entries(folder: Path) -> dict[str, list[Entry]]:
    """By run name. Early generations have no time in their file names, but may have a number."""
    entries = defaultdict(list)
    for file in json_files(folder):
        if match := _UPSTREAM.fullmatch(file):
            entries[match[1]].append(Entry(folder, file, _date(f"{match[2]}T{match[3]}Z")))
        else:
            entries[re.sub(r"^\d+_(?=.)", "", file.removesuffix(".json"))].append(
                Entry(folder, file)
            )
    return dict(entries)


def json_files(folder: Path) -> list[str]:
    return [file for file in visible_in(folder) if file.endswith(".json")]


def has_json_files(folder: str) -> bool:
    """It stops at the first, so that a long history costs no more than a short one."""
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as found:
        return any(one.name.endswith(".json") and not one.name.startswith(".") for one in found)
    return False


def visible_in(folder: Path) -> list[str]:
    """The sorted names in a folder that may not exist, but for drafts and other hidden files."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (five times as fast)
    return sorted(name for name in names if not name.startswith("."))


def _date(text: str) -> datetime | None:
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        return None
    return date if is_plausible(date) else None
