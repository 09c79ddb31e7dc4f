"""Writes Markdown: escapes users' text, and cuts a report to a size limit."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from steadybench.model.text import printable

COMMENT_LIMIT = 65_535  # characters in a GitHub comment
SUMMARY_LIMIT = 250_000  # characters that fit a job summary's MiB, even at four bytes each

_JOINER = "\u2060"  # invisible, and enough to keep GitHub from seeing a mention or a link
_MENTION = re.compile(r"(?<=@)(?=\w)")
_LINK = re.compile(r"(?i)(?<=@)(?=\w)|(?<=#)(?=\d)|(?<=GH-)(?=\d)|(?<=:)(?=//)|(?<=www)(?=\.)")
_SYNTAX = re.compile(r"[\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=\d)[.)](?= |$)")
_BACKTICKS = re.compile(r"`+")
_NOTICE_ROOM = 700


def prose(text: str) -> str:
    """`text` as words in a line or table cell."""
    return _SYNTAX.sub(_escaped, _LINK.sub(_JOINER, printable(text).strip()))


def _escaped(match: re.Match[str]) -> str:
    is_list_number = match[0] in ".)" and match.string[: match.start()].isdigit()
    return match[0] if match[0] in ".)" and not is_list_number else "\\" + match[0]


def code(text: str, *, in_table: bool = True) -> str:
    """`text` as a code span, in which GitHub makes no links."""
    text = _MENTION.sub(_JOINER, printable(text)) or " "
    ticks = "`" * (_longest_ticks(text) + 1)
    space = " " if text[0] in "` " or text[-1] in "` " else ""
    span = f"{ticks}{space}{text}{space}{ticks}"
    return span.replace("|", "\\|") if in_table else span


def block(text: str, language: str = "text") -> str:
    """`text` as a fenced block. No line of it can pass for a hidden comment."""
    text = printable(text, keep_lines=True).replace("<!--", f"<{_JOINER}!--")
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}\n\n"


def _longest_ticks(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)


def table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


class Tier(IntEnum):
    """How important a piece is. A report that must shrink drops the highest tier first."""

    ANSWER = 0
    ALARM = 1
    CONTEXT = ALARM  # facts and notes take turns with the alarms that they explain
    NEWS = 2
    SUMMARY = 3
    TABLE = 4
    DETAIL = 5


class Piece(NamedTuple):
    """Text that is kept or left out whole. Pieces of a lower `tier` are kept first."""

    text: str
    tier: Tier
    kind: str = ""  # a plural noun for the notice of what was left out


class Part(NamedTuple):
    """Pieces between an opening and a closing, which are written if any of the pieces is."""

    opening: str
    children: Sequence["Part | Piece"]
    closing: str = ""


def table(header: Sequence[str], align: str, rows: Iterable[Piece], title: str = "") -> Part:
    rule = ("--:" if side == ">" else "---" for side in align)
    return Part(title + table_row(header) + table_row(rule), list(rows), "\n")


def fold(summary: str, children: Iterable[Part | Piece]) -> Part:
    """A folded block. Its summary is HTML, where Markdown's escapes mean nothing."""
    summary = html.escape(_LINK.sub(_JOINER, printable(summary)), quote=False)
    return Part(f"<details><summary>{summary}</summary>\n\n", list(children), "</details>\n\n")


def fit(parts: Sequence[Part | Piece], limit: int | None) -> str:
    """As much as fits in `limit` characters, and then a notice of what did not."""
    root = Part("", parts)
    whole = _text(root, None)
    if limit is None or len(whole) <= limit:
        return whole.rstrip() + "\n"
    room, kept, left_out = limit - _NOTICE_ROOM, set[int](), Counter[str]()
    # Within a tier the kinds take turns, so that a flood of one cannot push out another.
    turns = Counter[tuple[int, str]]()
    queue = []
    for piece, parents in _pieces(root, ()):
        turns[piece.tier, piece.kind] += 1
        queue.append((piece.tier, turns[piece.tier, piece.kind], piece, parents))
    for _, _, piece, parents in sorted(queue, key=lambda entry: entry[:2]):
        unopened = [part for part in parents if id(part) not in kept]
        cost = len(piece.text) + sum(len(part.opening) + len(part.closing) for part in unopened)
        if cost <= room:
            room -= cost
            kept.update(map(id, [piece, *unopened]))
        else:
            left_out[piece.kind or "other lines"] += 1
    counts = ", ".join(f"{count} {kind}" for kind, count in left_out.items())
    return f"{_text(root, kept)}_Left out to fit: {counts}. The full report has them all._\n"


def _pieces(part: Part, parents: tuple[Part, ...]) -> Iterator[tuple[Piece, tuple[Part, ...]]]:
    parents = (*parents, part)
    for child in part.children:
        if isinstance(child, Part):
            yield from _pieces(child, parents)
        else:
            yield child, parents


def _text(node: Part | Piece, kept: set[int] | None) -> str:
    if kept is not None and id(node) not in kept:
        return ""
    if isinstance(node, Piece):
        return node.text
    inner = "".join(_text(child, kept) for child in node.children)
    return inner and node.opening + inner + node.closing
