"""Implementations in words: each one's verdict, the headline, the winners and the notes."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from steadybench.model.comparison import JUDGED, Row
from steadybench.model.notes.judging import Judging, PairJudging
from steadybench.report.comparison.grouping import group_by, numeric_axis, worded
from steadybench.report.comparison.versus_tables import Entry, Size, VersusTable
from steadybench.report.output import formatting

SAME, UNSURE = "about the same", "could not tell"
_MOST_FINDINGS = 6  # in a headline, each of one implementation
_MOST_PLACES = 4  # that a note names
_FINE_BELOW = 1.1  # a factor this near to 1 gets a third decimal, to show a tenth of a percent
_OF_SIDES = (PairJudging.BASE_SIDE, PairJudging.FAILED_ON)  # the first has its own notes here


def outcome(entry: Entry) -> str:
    """Such as "2.80x faster", "about the same" or "failed". Empty for a first that has a value."""
    row = entry.row
    if entry.status != "ok" or row is None:
        return "" if entry.status == "ok" else entry.status
    if row.verdict in ("improved", "regressed"):
        return " ".join(filter(None, [_factor(row), _direction(row)]))
    return SAME if row.verdict == "unchanged" else UNSURE if row.verdict in JUDGED else "not judged"


def speedup_ends(row: Row) -> tuple[float, float] | None:
    low, high = (row.as_speedup(end) for end in row.interval or (None, None))
    return (min(low, high), max(low, high)) if low and high else None


def interval(row: Row | None) -> str:
    """Of the factor that `outcome` gives or, where it gives none, of the speed-up."""
    if not (row and row.speedup and (ends := speedup_ends(row))):
        return ""
    shown = sorted(1 / end for end in ends) if row.verdict == "regressed" else ends
    is_fine = max(row.speedup, 1 / row.speedup) < _FINE_BELOW
    is_fine |= len(set(map(formatting.times, shown))) == 1
    return " to ".join(_times(end, is_fine).removesuffix("x") for end in shown)


def _times(factor: float, is_fine: bool) -> str:
    return f"{factor:.3f}x" if is_fine and factor < 10 else formatting.times(factor)


def _factor(row: Row) -> str:
    """Empty where one of the two values is zero."""
    factor = row.speedup and max(row.speedup, 1 / row.speedup)
    return _times(factor, factor < _FINE_BELOW) if factor else ""


def _direction(row: Row) -> str:
    has_risen = (row.verdict == "regressed") == row.lower_is_better
    return formatting.direction(has_risen, row.unit, row.lower_is_better)


def is_of_speed(table: VersusTable) -> bool:
    measured = (row for row in table.rows if row.new is not None)
    return all(formatting.is_speed(row.unit, row.lower_is_better) for row in measured)


def versus_sentences(tables: Sequence[VersusTable]) -> list[str]:
    """The answer, for a headline. The more there is to say, the more is only counted."""
    tables = list(filter(is_of_speed, tables)) or tables
    if sum(len(table.names) - 1 for table in tables) <= _MOST_FINDINGS:
        return [
            f"{table.title}: " * (len(tables) > 1 or not is_of_speed(table))
            + _sentence(table.first, table.entries, _noun(table), len(table.sizes))
            for table in tables
        ]
    by_first = group_by(tables, lambda table: table.first)
    pairs = {(table.first, name) for table in tables for name in table.names[1:]}
    if len(pairs) <= _MOST_FINDINGS:
        return [
            _sentence(first, [one for table in own for one in table.entries], "cases")
            for first, own in by_first.items()
        ]
    rivals = [entry for table in tables for entry in table.entries if entry.row]
    firsts = tables[0].first if len(by_first) == 1 else "their case's first"
    return [f"Against {firsts}, the others are {_counts(rivals, '', 'comparisons')}."]


def _noun(table: VersusTable) -> str:
    names = {name for size in table.sizes for name in size.parameters}
    return "sizes" if names == {numeric_axis(size.parameters for size in table.sizes)} else "cases"


def _sentence(first: str, entries: Sequence[Entry], noun: str, sizes: int = 0) -> str:
    rivals = group_by((entry for entry in entries if entry.row), lambda entry: entry.name)
    if len(rivals) == 1:
        [(name, own)] = rivals.items()
        finding = _finding(name, own, first, noun, sizes)
        lost = [one for one in entries if not one.row and one.status == "failed"]
        finding = (
            f"{first} failed, and {finding}"
            if lost and own[0].status == "failed" and sizes == 1
            else finding
        )
        return f"{finding.replace(UNSURE, UNSURE.capitalize(), finding.startswith(UNSURE))}."
    findings = (_finding(name, own, "", noun, sizes) for name, own in rivals.items())
    return f"Against {first}: {'; '.join(findings)}."


def _finding(name: str, own: Sequence[Entry], first: str, noun: str, sizes: int) -> str:
    """Without `first`, the sentence has named it already."""
    outcomes, sizes = set(map(_kind, own)), max(sizes, len(own))
    where = f" in {_share(len(own), sizes)} {noun}" * (sizes > 1)
    if outcomes == {UNSURE}:
        word = "is faster" if _is_timed(own[0]) else "is better"
        return f"{UNSURE} whether {name} {word}{f' than {first}' * bool(first)}{where}"
    if not any(entry.row and entry.row.verdict in JUDGED for entry in own):
        verb = "failed" if outcomes == {"failed"} else "could not be compared"
        return f"{name} {verb}{f' with {first}' * (bool(first) and verb != 'failed')}{where}"
    if sizes == 1:
        return f"{name} is {outcome(own[0])}{_than(_kind(own[0]), first)}"
    return f"{name} is {_counts(own, first, noun, sizes)}"


def _is_timed(entry: Entry) -> bool:
    return bool(entry.row and formatting.is_speed(entry.row.unit, entry.row.lower_is_better))


def _kind(entry: Entry) -> str:
    """`outcome` without its factor."""
    row = entry.row
    return _direction(row) if row and row.verdict in ("improved", "regressed") else outcome(entry)


def _than(kind: str, first: str) -> str:
    return f" {'as' if kind == SAME else 'than'} {first}" if first else ""


def _share(count: int, total: int) -> str:
    return f"{count} of {total}" if count < total else "both" if total == 2 else f"all {total}"


def _counts(entries: Sequence[Entry], first: str, noun: str, total: int = 0) -> str:
    """As "faster than torch in 4 of 5 sizes (1.20x to 2.80x), slower in 1 (1.10x)"."""
    order = {"improved": 0, "regressed": 1, "unchanged": 2, "inconclusive": 3}
    ranked = sorted(entries, key=lambda one: order.get(one.row.verdict if one.row else "", 4))
    parts: list[str] = []
    for kind, own in group_by(ranked, _kind).items():
        rows = [one.row for one in own if one.row and order.get(one.row.verdict, 2) < 2]
        rows = sorted(filter(_factor, rows), key=lambda row: row.speedup or 0)
        rows = rows[::-1] if rows and rows[0].verdict == "regressed" else rows
        factors = " to ".join(dict.fromkeys(map(_factor, rows[:1] + rows[-1:])))
        where = f"{_than(kind, first)} in {_share(len(own), total or len(entries))} {noun}"
        parts.append(kind + (f" in {len(own)}" if parts else where) + f" ({factors})" * bool(rows))
    return ", ".join(parts)


def winner_sentences(table: VersusTable) -> list[str]:
    """Where each is the best. Empty if one is among the best at every size."""
    leaders = {id(size): _leaders(size, table.threshold) for size in table.sizes}
    known = [set(names) for names in leaders.values() if names]
    if not known or set.intersection(*known):
        return []
    axis = numeric_axis(size.parameters for size in table.sizes)
    axis = axis or next(iter(table.sizes[0].parameters), "")
    best = "fastest" if is_of_speed(table) else "best"
    sentences = []
    for choice, sizes in group_by(table.sizes, lambda one: worded(one.parameters, axis)).items():
        stretches: list[str] = []
        for names, run in groupby(sizes, lambda size: leaders[id(size)]):
            ticks = [str(size.parameters.get(axis)) for size in run]
            if names:
                verb = f" {'are' if names[1:] else 'is'} {best}" * (not stretches)
                span = " to ".join(dict.fromkeys([ticks[0], ticks[-1]]))
                stretches.append(f"{' and '.join(names)}{verb} at {axis}={span}")
        if stretches:
            lead = f"With {choice}, " if choice else "The winner changes: "
            sentences.append(f"{lead}{', '.join(stretches)}.")
    return ["The winner changes."] * any(one.startswith("With") for one in sentences) + sentences


def _leaders(size: Size, threshold: float) -> list[str]:
    """Those that no other clearly beats. Empty if that is all of them."""
    judged = [one for one in size.entries if one.row and one.row.verdict in JUDGED]
    rivals = [*size.entries[:1], *judged]
    ahead = [
        one.name for one in rivals if not any(_beats(other, one, threshold) for other in rivals)
    ]
    return ahead if len(ahead) < len(rivals) else []


def _beats(one: Entry, other: Entry, threshold: float) -> bool:
    """Against the first there is a verdict. Two others need a gap between their intervals."""
    if one.row and other.row:
        ours, theirs = speedup_ends(one.row), speedup_ends(other.row)
        return bool(ours and theirs and ours[0] > theirs[1] * (1 + threshold))
    if one.row:
        return one.row.verdict == "improved"
    return bool(other.row and other.row.verdict == "regressed")


def table_notes(table: VersusTable, *, with_failures: bool) -> Iterator[str]:
    """Each note once, after the implementations and sizes that have it."""
    places: dict[str, list[tuple[str, str]]] = {}
    for size in table.sizes:
        where = worded(size.parameters) * (len(table.sizes) > 1)
        for entry in size.entries:
            for note in _notes(entry, with_failures):
                places.setdefault(note, []).append((entry.name, where))
    for note, own in places.items():
        yield f"{_places(own, table)}: {note}"


def _notes(entry: Entry, with_failures: bool) -> list[str]:
    result = entry.result
    notes = [*(entry.row.notes if entry.row else ())]
    if result:
        notes += filter(None, [*result.notes, result.gpu.disturbance if result.gpu else None])
        notes += [Judging.UNSETTLED()] * (result.status == "ok" and not result.settled)
        notes = [note for note in notes if note != result.reason]
        notes += [result.reason or result.status] * (with_failures and result.status != "ok")
    if not with_failures:  # a whole report's legend explains the word
        notes = ["unsettled" if Judging.UNSETTLED.is_kind_of(note) else note for note in notes]
    return [n for n in dict.fromkeys(notes) if not any(kind.is_kind_of(n) for kind in _OF_SIDES)]


def _places(own: Sequence[tuple[str, str]], table: VersusTable) -> str:
    measured = [entry.name for entry in table.entries if entry.status == "ok"]
    if len(own) > 1 and [name for name, _ in own] == measured:
        return "All"
    texts = []
    for name, pairs in group_by(own, lambda pair: pair[0]).items():
        if len(pairs) == len(table.sizes):
            texts.append(name)
        elif len(pairs) > _MOST_PLACES:
            texts.append(f"{name} in {len(pairs)} {_noun(table)}")
        else:
            texts.append(f"{name} at {' and '.join(where for _, where in pairs)}")
    return "; ".join(texts)
