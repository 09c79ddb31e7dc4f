"""Aligned tables and paragraphs for a terminal or a pipe. rich's tables take 80 times as long."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from steadybench.model.text import printable

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
VERDICT_STYLES = {
    "regressed": "red",
    "missing": "red",
    "inconclusive": "yellow",
    "improved": "green",
}
SCREEN_LINES = 40
_GAP = "  "
_NARROWEST_COLUMN = 16  # wrapping into less room than this reads worse than not wrapping


class Line(NamedTuple):
    """A table row. With one cell it is a heading that spans the table."""

    cells: Sequence[str]
    style: str = ""
    notes: Sequence[str] = ()


class Screen(NamedTuple):
    """The default is a pipe: no colour, and each row on one line so that grep finds it whole."""

    width: int | None = None
    colour: bool = False

    @classmethod
    def of_standard_output(cls) -> "Screen":
        if not sys.stdout.isatty():
            return cls()
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        return cls(shutil.get_terminal_size().columns, colour=not plain)

    def paragraph(self, text: str, style: str = "", lead: str = "") -> list[str]:
        """`text` after `lead`, with later lines hanging under its start."""
        return [self._paint(line, style) for line in self._hang(lead, printable(text))]

    def facts(self, named: Sequence[tuple[str, str]], indent: str = "") -> Iterator[str]:
        width = max(len(name) for name, _ in named) + 2
        for name, text in named:
            yield from self.paragraph(text, lead=indent + printable(name).ljust(width))

    def table(self, header: Sequence[str], lines: Iterable[Line], align: str) -> Iterator[str]:
        return self.columns([Line(header, "dim"), *lines], align)

    def columns(self, lines: Sequence[Line], align: str) -> Iterator[str]:
        """`align` has "<" or ">" for each column but the last, which wraps. Nothing is cut."""
        cells = [[printable(cell) for cell in line.cells] for line in lines]
        full = [row for row in cells if len(row) > len(align)]
        widths = [
            max((cell_len(row[column]) for row in full), default=0) for column in range(len(align))
        ]
        for line, row in zip(lines, cells, strict=True):
            if len(row) <= len(align):
                yield from ["", self._paint(row[0], "bold")]
                continue
            lead = "".join(map(_padded, row, align, widths))
            yield from (self._paint(text, line.style) for text in self._hang(lead, row[-1]))
            for note in line.notes:
                yield from self.paragraph(note, "dim", _GAP)

    def commands(self, steps: Iterable[tuple[str, str]], flags: str) -> Iterator[str]:
        """Commands that go further, each with what it gives."""
        lines = [Line([f"steadybench {words}{flags}", f"# {why}"], "dim") for words, why in steps]
        return self.columns(lines, "<")

    def _hang(self, lead: str, text: str) -> list[str]:
        indent = cell_len(lead)
        room = self.width - indent if self.width else 0
        if room < _NARROWEST_COLUMN or len(text) <= room:
            return [(lead + text).rstrip()]
        first, *rest = textwrap.wrap(text, room, break_on_hyphens=False) or [""]
        return [lead + first, *(" " * indent + line for line in rest)]

    def _paint(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if style and self.colour else text


def joined(*parts: Iterable[str]) -> str:
    texts = ("\n".join(part) for part in parts)
    return "\n\n".join(filter(None, texts)) + "\n"


def cell_len(text: str) -> int:
    """Only wide and combining characters need rich, which few reports have to load."""
    if text.replace("μ", "u").isascii():
        return len(text)
    from rich import cells

    return cells.cell_len(text)


def _padded(text: str, side: str, width: int) -> str:
    padding = " " * (width - cell_len(text))
    return (text + padding if side == "<" else padding + text) + _GAP
