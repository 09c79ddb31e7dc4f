"""The files of the site. Data comes as scripts, since a page opened from disk cannot fetch."""

import re
import zlib
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import msgspec

from steadybench.dashboard.data import Contents, data_files

INDEX = "index.html"
FOLDER = "steadybench-site"  # beside the index; it holds every other file
SIGNATURE = b'<meta name="generator" content="steadybench">'
# Files in FOLDER that a build may have written and a later one may no longer need.
DATA_FILE = re.compile(r"(?:benchmark|run|ab|profile)-[0-9a-f]{16}\.js")

_STATIC = Path(__file__).with_name("static")


def site_files(contents: Contents) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content. The index comes last, when all that it needs is there."""
    checksum = 0
    for name, content in _supporting_files(contents):
        checksum = zlib.crc32(content, checksum)
        yield f"{FOLDER}/{name}", content
    # Every address carries the checksum, so that no browser mixes the files of two builds.
    yield INDEX, (_STATIC / INDEX).read_bytes().replace(b"CHECKSUM", b"%08x" % checksum)


def _supporting_files(contents: Contents) -> Iterator[tuple[str, bytes]]:
    for name, value in data_files(contents):
        yield f"{name}.js", b'steadybench("%s",%s);\n' % (name.encode(), msgspec.json.encode(value))
    yield "app.js", b'(() => {\n"use strict";\n%s\nstart();\n})();\n' % _joined("*.js")
    yield "app.css", _joined("*.css")
    yield "plotly.js", _plotly().read_bytes()


def _joined(pattern: str) -> bytes:
    return b"\n".join(path.read_bytes() for path in sorted(_STATIC.rglob(pattern)))


def _plotly() -> Path:
    """The library that the package ships. Importing the package would only cost time."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).with_name("package_data") / "plotly.min.js"
