"""What the text and Markdown reports share: rows' titles, their marks and notes, and sweeps."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from msgspec import structs

from steadybench.model.comparison import JUDGED, Comparison, Row
from steadybench.model.metrics import without_metric
from steadybench.model.notes.judging import Judging
from steadybench.model.notes.observing import Explaining
from steadybench.model.profile import Profile
from steadybench.model.ranking import largest_first, open_ones
from steadybench.model.result import Key, Result
from steadybench.model.sweeps import sweeps_in
from steadybench.report.comparison import unresolved
from steadybench.report.comparison.causes import CauseLine, cause_lines
from steadybench.report.comparison.clocks import DEVICE_CLOCK, has_mixed_clocks, is_on_device_clock
from steadybench.report.comparison.grouping import by_baseline, group_by
from steadybench.report.comparison.rate_cells import figures_legend
from steadybench.report.comparison.versus_tables import versus_tables

_MOST_INCONCLUSIVE = 10  # rows against one baseline; the smaller changes are only counted
_SHARED_FROM = 3  # rows with the same note, from which it is said once
_ALWAYS_DRAWN = 3  # of more sweeps than this, only those with news get a plot
# The outcomes that call for attention, in the order in which they are shown.
FLAGGED = ("regressed", "inconclusive", "improved", "accepted", "missing")
_FULL = "--full lists them."
_NEWS = ("regressed", "improved")
_REFERENCE_LEGEND = "Reference: the value of the pinned build that was measured beside it."
_MACHINE_LEGEND = (
    "Machine: how far the reference itself moved. That is this machine's drift, and is not "
    "counted in the change."
)

T = TypeVar("T", Row, Result)


class Sweep(NamedTuple, Generic[T]):
    title: str
    members: list[T]  # in numeric order
    drawing: list[str]
    crossovers: list[str]
    is_minor: bool  # without news, and one of many or already shown by implementation


class Layout:
    def __init__(self, comparison: Comparison, *, full: bool = False) -> None:
        """Unless `full`, noisy rows and all but the greatest inconclusive ones are only counted."""
        self.comparison = comparison
        self.results = {result.key: result for result in comparison.run.results}
        self.measured = [r for r in comparison.run.results if r.status == "ok"]
        shown = [row for row in comparison.rows if row.verdict not in ("failed", "skipped")]
        self.baselines = by_baseline(shown)
        self._unlisted = set() if full else set(map(id, _only_counted(self.baselines.values())))
        # Of one benchmark's metrics, the one with news and with most to tell shows the causes.
        explained = sorted(
            (row for row in shown if row.causes),
            key=lambda row: (row.verdict not in _NEWS, -len(row.causes)),
        )
        self._explained = {id(rows[0]) for rows in group_by(explained, _causes_source).values()}
        self._unlisted -= self._explained
        with_rows = {row.key for row in comparison.rows}
        self.versus = versus_tables(comparison)
        tabled = {one.result.key for table in self.versus for one in table.entries if one.result}
        tabled |= with_rows
        self.unjudged = [result for result in self.measured if result.key not in tabled]
        once = {
            (row.key, row.open_on_baseline and row.baseline): row
            for row in comparison.rows
            if row.open_since
        }
        self.open = open_ones(once.values())
        self._sides = {
            run.variant: {result.key: result for result in run.results}
            for run in comparison.new_runs
        }
        keys = {*with_rows, *(key for results in self._sides.values() for key in results)}
        self._is_one_benchmark = len(keys) == 1
        self._suites_with = Counter(label for _, label in keys)
        self._mixed_methods = len({row.method for row in shown} - {None}) > 1
        self._mixed_clocks = has_mixed_clocks(comparison.results)
        entries: Sequence[Row | Result] = [*shown, *self.unjudged]
        uses = Counter(note for entry in entries for note in self._notes(entry))
        self._uses = {note: count for note, count in uses.items() if count >= _SHARED_FROM}
        # A note on every row that has two values needs no mark beside each.
        compared = [row for row in shown if row.verdict in JUDGED] or entries
        common = Counter(note for entry in compared for note in self._notes(entry))
        partial = (n for n, count in self._uses.items() if not common[n] == count == len(compared))
        self._everywhere = "All rows" if len(compared) == len(entries) else "All compared rows"
        self._numbers = {note: number for number, note in enumerate(partial, 1)}

    def is_listed(self, row: Row) -> bool:
        return id(row) not in self._unlisted

    def counted_lines(self, rows: Sequence[Row]) -> list[str]:
        """The lines that stand for the rows that are not listed."""
        unlisted = Counter(row.verdict for row in rows if not self.is_listed(row))
        lines = []
        if count := unlisted["inconclusive"]:
            lines.append(f"{count} more inconclusive, with smaller changes. {_FULL}")
        if noisy := unresolved.noisy_line(rows):
            lines.append(f"{noisy} {_FULL}" if unlisted["noisy"] else noisy)
        return lines

    def name(self, key: Key) -> str:
        """The label, with its suite where another suite has the same label."""
        suite, label = key
        return f"{suite}: {label}" if self._suites_with[label] > 1 else label

    def title(self, entry: Row | Result) -> str:
        """The name, with the side where there are several."""
        side = entry.variant if isinstance(entry, Row) and self.comparison.further_runs else None
        if self.comparison.of_commands:
            return entry.label
        if side and self._is_one_benchmark:
            return side
        return f"{self.name(entry.key)} ({side})" if side else self.name(entry.key)

    def open_title(self, row: Row) -> str:
        whose = f" (already open on {row.baseline})" if row.open_on_baseline else ""
        return self.title(row) + whose

    @property
    def profiles(self) -> list[Profile]:
        """Each with its side in its label, where there are several."""
        return [
            structs.replace(one, label=f"{one.label} ({one.variant})")
            if one.variant and self.comparison.further_runs
            else one
            for one in self.comparison.profiles
        ]

    def result(self, entry: Row | Result) -> Result | None:
        if isinstance(entry, Result):
            return entry
        return self._sides.get(entry.variant, self.results).get(entry.key)

    def sweeps(self, entries: Sequence[T]) -> list[Sweep[T]]:
        found, name = sweeps_in(entries), self.comparison.run.name
        side_by_side = {(row.suite, row.sweep) for row in self.comparison.versus}

        def sweep(title: str, members: list[T]) -> Sweep[T]:
            from steadybench.report.comparison.sweep_curves import Curves

            curves = Curves(members, "this run" if name in self.baselines else name)
            crossovers = [sentence for *_, sentence in curves.crossings()]
            verdicts = {member.verdict for member in members if isinstance(member, Row)}
            has_news = crossovers or verdicts & {*_NEWS, "missing"}
            is_shown_above = (members[0].suite, members[0].sweep) in side_by_side
            is_minor = not has_news and (is_shown_above or len(found) > _ALWAYS_DRAWN)
            return Sweep(title, members, [] if is_minor else curves.drawing(), crossovers, is_minor)

        made = (sweep(title, members) for title, members in found.items())
        return sorted(made, key=lambda one: min(map(_urgency, one.members)))

    def marks(self, entry: Row | Result) -> list[str]:
        """Short words for beside a name. `legend` explains them."""
        result = self.result(entry)
        marks = ["unsettled"] if result and not result.settled else []
        if self._mixed_clocks and result and is_on_device_clock(result):
            marks.append(DEVICE_CLOCK)
        if isinstance(entry, Row):
            if entry.is_open and entry.outcome != "regressed":
                marks.append("open")
            if self._mixed_methods and entry.method:
                marks.append(entry.method)
        return marks + [f"note {n}" for n in map(self._numbers.get, self._notes(entry)) if n]

    def own_notes(self, entry: Row | Result) -> list[str]:
        return [note for note in self._notes(entry) if note not in self._uses]

    def causes(self, entry: Row | Result) -> list[CauseLine]:
        if isinstance(entry, Row) and id(entry) in self._explained:
            return cause_lines(entry.causes)
        return []

    def legend(self) -> list[str]:
        lines = [
            f"Note {self._numbers[note]} ({count} rows): {note}"
            if note in self._numbers
            else f"{self._everywhere}: {note}"
            for note, count in self._uses.items()
        ]
        results = [result for side in self._sides.values() for result in side.values()]
        lines += figures_legend(results)
        if any(result.reference_value is not None for result in results):
            lines.append(_REFERENCE_LEGEND)
        if any(row.machine_change is not None for row in self.comparison.rows):
            lines.append(_MACHINE_LEGEND)
        if count := sum(result.status == "ok" and not result.settled for result in results):
            lines.append(f"Unsettled ({count}): the launches still disagreed when measuring ended.")
        return lines

    def _notes(self, entry: Row | Result) -> Iterable[str]:
        result = self.result(entry)
        own = unresolved.own_notes(entry) if isinstance(entry, Row) else entry.notes
        notes = (*own, *(result.notes if result else ()))
        is_marked = result is not None and not result.settled
        return dict.fromkeys(
            n for n in notes if not (is_marked and Judging.UNSETTLED.is_kind_of(n))
        )


def _urgency(entry: Row | Result) -> int:
    outcome = entry.outcome if isinstance(entry, Row) else ""
    return FLAGGED.index(outcome) if outcome in FLAGGED else len(FLAGGED)


def _causes_source(row: Row) -> object:
    is_whole = any(map(Explaining.WHOLE_PROGRAM.is_kind_of, row.notes))
    subject = row.benchmark if is_whole else without_metric(row.label)
    return row.baseline, row.variant, row.suite, subject


def _only_counted(baselines: Iterable[Sequence[Row]]) -> Iterator[Row]:
    for rows in baselines:
        yield from (row for row in rows if row.verdict == "noisy")
        yield from largest_first(rows, "inconclusive")[_MOST_INCONCLUSIVE:]


def outside_sweeps(sweeps: Iterable[Sweep[T]], entries: Iterable[T]) -> list[T]:
    """The entries that no sweep's table has."""
    swept = {member.key for sweep in sweeps for member in sweep.members}
    return [entry for entry in entries if entry.key not in swept]
