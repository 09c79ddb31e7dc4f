"""Paths as the config file writes them."""

import os
from collections.abc import Container
from pathlib import Path

from steadybench.suites.matrix import PLACEHOLDER
from steadybench.suites.tables import Table


def anchored(table: Table, key: str, text: str, folder: Path, folders: Container[str]) -> Path:
    """`text` from `folder`, unless it starts with the "{name}" of one of `folders`."""
    if "\0" in text:
        raise table.error(f"{key} holds a NUL character", key)
    start = PLACEHOLDER.match(text)
    if start and start[1] in folders:
        return Path(text)
    return folder / os.path.expanduser(text)  # noqa: PTH111 - Path's raises on an unknown user
