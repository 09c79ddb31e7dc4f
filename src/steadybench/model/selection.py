"""What `--filter` selects, for every command."""

import re
from typing import Protocol


class Selectable(Protocol):
    @property
    def names(self) -> tuple[str, ...]:
        """A benchmark's name; a result's label, and the name of the benchmark that gave it."""


def selects(pattern: str | None, entry: Selectable) -> bool:
    return not pattern or any(re.search(pattern, name) for name in entry.names)
