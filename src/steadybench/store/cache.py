"""What was worked out from a results folder, kept outside it. Losing it changes no result.

It rests on the content of files, so it outlives a fresh clone of the results and a new install.
"""

import hashlib
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from steadybench.model.cache_folder import cache_folder
from steadybench.model.notes.table import NoteTable
from steadybench.store.entries import Entry
from steadybench.store.files import LARGEST_FILE, write_replacing

T = TypeVar("T")

_MARKS = "marks"
_UNUSED_SECONDS = 30 * 86400  # after which the cache of another folder is removed


class Cache:
    """Values that msgspec can encode, each in a `slot`, and good for one `key` and this code."""

    def __init__(self, root: Path) -> None:
        self.folder = cache_folder("histories") / _hash(str(root.resolve()))

    def has(self, slot: str, key: str) -> bool:
        return self._sealed(slot, key) is not None

    def load(self, slot: str, key: str, kind: type[T]) -> T | None:
        if (data := self._sealed(slot, key)) is None:
            return None
        with suppress(ValueError):
            table, encoded = msgspec.msgpack.decode(data, type=tuple[NoteTable, msgspec.Raw])
            value = msgspec.msgpack.decode(encoded, type=kind)
            table.restore(value)
            return value
        return None

    def save(self, slot: str, key: str, value: object) -> None:
        with suppress(OSError, ValueError):
            table = NoteTable()
            encoded = msgspec.Raw(msgspec.msgpack.encode(value, enc_hook=table.add))
            data = msgspec.msgpack.encode((table, encoded))
            is_first = not self.folder.exists()
            sealed = _seal(key, data) + b"\n" + data
            write_replacing(self.folder / _hash(slot), sealed, durable=False)
            for other in self.folder.parent.iterdir() if is_first else ():
                if other.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                    shutil.rmtree(other)

    def forget_other_names(self, names: Sequence[str], kinds: Iterable[str]) -> None:
        """Removes the marks and the slots "KIND NAME" of those that went since the last call.

        A cache that is handed from night to night must not grow with each pruned pull request.
        """
        known = self.load("names", "", list[str]) or []
        for name, kind in product({*known} - {*names}, (_MARKS, *kinds)):
            with suppress(OSError):
                (self.folder / _hash(f"{kind} {name}")).unlink()
        if known != [*names]:
            self.save("names", "", [*names])

    def marks_of(self, name: str, entries: Sequence[Entry]) -> list[str]:
        """The `content_mark` of these files of a name. One is read again only if it was touched."""
        slot = f"{_MARKS} {name}"
        known = self.load(slot, "", dict[str, tuple[str, str]]) or {}
        marks, fresh = [], {}
        for entry in entries:
            status, mark = known.get(entry.file, (None, ""))
            if (now := _status_of(f"{entry.folder}/{entry.file}")) != status:
                mark = content_mark(entry.path)
                fresh[entry.file] = now, mark
            marks.append(mark)
        if fresh:
            self.save(slot, "", known | fresh)
        return marks

    def state_of(self, name: str, entries: Sequence[Entry]) -> str:
        """For a key. It changes when one of the files is added, removed, mended or damaged."""
        return _hash("\n".join(self.marks_of(name, entries)))

    def _sealed(self, slot: str, key: str) -> bytes | None:
        with suppress(OSError):
            seal, _, data = (self.folder / _hash(slot)).read_bytes().partition(b"\n")
            return data if seal == _seal(key, data) else None
        return None


def content_mark(path: Path) -> str:
    """A digest of a stored file's name and bytes, wherever the results folder is."""
    content = b""
    with suppress(OSError):  # whoever reads it will say so
        status = path.stat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_FILE:
            content = path.read_bytes()
    return _hash(f"{path.parent.name}/{path.name} {hashlib.sha256(content).hexdigest()}")


def _status_of(path: str) -> str:
    """An edit can keep a file's size and restore its mtime, but no program can set its ctime."""
    try:
        status = os.stat(path)  # noqa: PTH116 (thrice as fast)
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def _seal(key: str, data: bytes) -> bytes:
    return _hash(f"{_code()} {key} {hashlib.sha256(data).hexdigest()}").encode()


@cache
def _code() -> str:
    """The version number would miss an edit, or an install of another commit."""
    digest = hashlib.sha256(f"{sys.version_info} {np.__version__} {msgspec.__version__}".encode())
    walk = os.walk(Path(__file__).parents[1])
    paths = (f"{folder}/{name}" for folder, _, names in walk for name in names)
    for path in sorted(path for path in paths if "/__pycache__/" not in path):
        with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 (faster)
            digest.update(file.read() + b"\0")
    return digest.hexdigest()


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
