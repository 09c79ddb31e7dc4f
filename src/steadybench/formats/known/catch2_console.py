"""What Catch2's console reporter prints: a heading for each section, over a table."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec import structs

from steadybench.formats.cut_off import cut_off
from steadybench.formats.numbers import optional_number
from steadybench.formats.reading import Output, Reading
from steadybench.model.units import conversion

_Lines = list[tuple[int, str]]

_RULE = re.compile(r"-{20}|\.{20}")
_WIDTH = 79
_LONGEST_LINE = 1000
_BANNER = re.compile(r"is a Catch2? v\S++ host application")
_TOTALS = re.compile(r"^(?:={20}|All tests passed|test cases: |No tests ran)", re.MULTILINE)
_STEP = r"(?:Given|When|Then|And(?: given| when)?): "  # of a SCENARIO, indented to align them
_TIME = r"(\S++) ([nuµμm]?s|m)"
_COUNTS = re.compile(r"(?<!\S)(\d++) ++\d++(?= |$)")  # samples and iterations
_MEAN = re.compile(rf"  {_TIME}(?= |$)")
_ESTIMATE = re.compile(rf" *+{_TIME} ++{_TIME} ++{_TIME} *+")
_OUTCOME = re.compile(r".*?[:(]\d++\)?: (FAILED|SKIPPED): *+")
_MESSAGE = re.compile(r".*?[:(]\d++\)?: ?(?:(?:FAILED|SKIPPED|PASSED)[^:]*+:)? *+")
_THREW = "Benchmark failed ("
_BREAKS_AFTER = re.compile(r"[\s\])}>.,:;*+\-=&/\\]")


class Section(NamedTuple):
    """A test case, or a section of one."""

    path: str
    readings: list[Reading]
    failed: str  # why, if an assertion did
    skipped: str


def sections_in(output: Output) -> Iterator[Section]:
    """A heading stands between two rules, above its place and a line of dots."""
    if _BANNER.search(output.text) and not _TOTALS.search(output.text):
        cut_off(output, "Catch2's totals do not follow its last test")
    lines = [(number, line[:_LONGEST_LINE]) for number, line in output.lines("")]
    rules = [(i, line[0]) for i, (_, line) in enumerate(lines) if _RULE.match(line)]
    headings = [
        (start, end)
        for (start, first), (end, second), (_, third) in zip(
            rules, rules[1:], rules[2:], strict=False
        )
        if first + second + third == "--."
    ]
    for (start, end), (following, _) in pairwise([*headings, (len(lines), 0)]):
        path = _path([line.rstrip() for _, line in lines[start + 1 : end]])
        body = lines[end + 1 : following]
        readings = list(_rows(path, body, output.source))
        yield Section(path, readings, _said(body, "FAILED"), _said(body, "SKIPPED"))


def _said(body: _Lines, word: str) -> str:
    for index, (_, line) in enumerate(body):
        if (outcome := _OUTCOME.fullmatch(line)) and outcome[1] == word:
            texts = (text for _, text in body[index + 1 : index + 4] if text[:3] != "===")
            return " ".join(" ".join(texts).split()) or word
    return ""


def _continues(previous: str, line: str, width: int) -> bool:
    """Whether the line's first word would not have fitted on the previous one."""
    return len(previous.encode()) + 1 + len("".join(line.split()[:1]).encode()) > width


def _path(lines: list[str]) -> str:
    names: list[str] = []
    for previous, line in pairwise(["", *lines]):
        is_wrapped = _continues(previous, line, _WIDTH) or line[:3] == "   "
        if names and is_wrapped and not re.match(_STEP, line.strip()):
            names[-1] = _joined([names[-1], line.strip()])
        else:
            names.append(line.strip())
    return "/".join(names)


def _joined(pieces: list[str]) -> str:
    """Text wraps at a space, or after one of some marks."""
    return "".join(
        piece if piece[-1] in "/-=" else f"{piece} " for piece in pieces if piece
    ).strip()


def _case(path: str, pieces: list[str], width: int) -> Reading:
    """Labelled as in XML, where the wrapping shows how. Earlier releases put more spaces in."""
    pieces = [" ".join(piece.split()) for piece in pieces if piece.strip()]
    name = "".join(pieces[-1:])
    for piece in reversed(pieces[:-1]):
        if len(piece) == width and piece[-1] == "-" and not _BREAKS_AFTER.search(piece[:-1]):
            name = piece[:-1] + name  # a word that is longer than the column
        else:
            name = piece + name if piece.endswith(("::", ".")) else _joined([piece, name])
    former = re.sub(rf"/(?={_STEP})", " ", path) + f"/{_joined(pieces)}"
    return Reading(label=f"{path}/{name}", former_labels=(former,))


def _rows(path: str, body: _Lines, source: str) -> Iterator[Reading]:
    """A name's last line has the counts, unless the benchmark printed something before them."""
    pieces: list[str] = []  # of a name so far
    interrupted: list[str] = []  # a whole name, which printing parted from its counts
    column, analysed, previous = 0, False, 0  # no column: outside a table
    for index, (number, line) in enumerate(body):
        if line.startswith("benchmark name"):
            analysed = not line.rstrip().endswith("mean")
            column = line.find("samples") - (0 if analysed else 5)
        if _MESSAGE.fullmatch(line):
            column = 0
        if column <= 0 or _ESTIMATE.fullmatch(line) or _RULE.match(line):
            pieces, interrupted = [], []
            continue
        width, own, rest = column - 2, line[:column].rstrip(), line[column:]
        if number != previous + 1 or not (pieces and _continues(pieces[-1], own, width)):
            pieces = []
        previous, counts = number, _counts(line)
        if counts or _THREW in line:
            own = own[: counts.start() if counts else line.index(_THREW)]
            is_aligned = line[width:column] == "  " and not line.startswith(" ")
            name = interrupted if interrupted and not is_aligned else [*pieces, own]
            case, pieces, interrupted = _case(path, name, width), [], []
            following = [line[counts.end() :], *_until_next(body, index)] if counts else []
            if _THREW in line:
                yield case.failed(line.partition(_THREW)[2].strip().removesuffix(")"))
            else:
                yield _measured(case, f"{source}:{number}", following, analysed=analysed)
        elif own and line[width:column] == "  " and (rest.strip() or not rest):
            pieces, interrupted = [], [*pieces, own]
        else:
            pieces = [*pieces[-20:], own] if own and line[0] != " " else []


def _counts(line: str) -> re.Match[str] | None:
    """They are right-aligned in wide columns, which tells them from numbers in a name."""
    start = line.find(" " * 4)
    found = _COUNTS.search(line, start) if start >= 0 else None
    return found if found and "  " in found[0] else None


def _until_next(body: _Lines, index: int) -> Iterator[str]:
    """The lines after a benchmark's counts, up to those of the next."""
    for at in range(index + 1, len(body)):
        if _counts(line := body[at][1]):
            return
        yield line


def _measured(case: Reading, place: str, lines: list[str], *, analysed: bool) -> Reading:
    """The mean and the deviation have a line each. Unanalysed, the mean follows the counts."""
    found = filter(None, map(_ESTIMATE.fullmatch if analysed else _MEAN.search, lines))
    if not (mean := next(found, None)):
        return case.failed(f"{place}: no mean follows this line")
    reading = case.measured(place, mean[1], _unit(mean[2]))
    if analysed and (deviation := next(found, None)) and (spread := optional_number(deviation[1])):
        factor = conversion(_unit(deviation[2]), reading.unit) or 0.0
        return structs.replace(reading, stddev=spread * factor)
    return reading


def _unit(printed: str) -> str:
    return "min" if printed == "m" else printed
