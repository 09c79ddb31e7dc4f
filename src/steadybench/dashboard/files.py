"""Data files. They are scripts, since a page that is opened from disk cannot fetch."""

import hashlib
import re
from typing import Any, NamedTuple

import msgspec

# Those that a build may have written and a later one may no longer need.
DATA_FILE = re.compile(r"(?:benchmark|run|ab|profile)-[0-9a-f]{16}\.js")

Data = dict[str, Any]
_encode = msgspec.json.Encoder(enc_hook=str).encode  # a note is its sentence


class File(NamedTuple):
    name: str
    content: bytes


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def data_file(stem: str, value: object) -> File:
    return File(f"{stem}.js", b'steadybench("%s",%s);\n' % (stem.encode(), _encode(value)))


def named_by_content(kind: str, value: object) -> File:
    """A file of this name need never be written again."""
    content = _encode(value)
    return data_file(f"{kind}-{digest(content)}", msgspec.Raw(content))
