"""The text report. Numbers come first in a row, so that long labels cannot push them apart."""

from collections.abc import Iterable, Iterator, Sequence

from steadybench.model.change import Change, Changes, Event
from steadybench.model.comparison import Comparison, Row
from steadybench.model.result import Result
from steadybench.model.text import counted, printable
from steadybench.report import wording
from steadybench.report.digest import FLAGGED, Digest, change_names, largest_first
from steadybench.report.facts import Fact, facts
from steadybench.report.layers import LAYER_LEGEND, layer_columns, layer_overheads
from steadybench.report.profile import profile_text
from steadybench.report.terminal import Line, Screen

_STYLES = {"regressed": "red", "missing": "red", "inconclusive": "yellow", "improved": "green"}
_ONE_SCREEN = 40  # lines; a longer report repeats its answer at the end
_RECAP_ROWS = 5
_CHANGES_SHOWN = 10


def comparison_text(comparison: Comparison, screen: Screen) -> str:
    digest = Digest(comparison)
    answer = screen.paragraph(wording.answer(comparison), "bold")
    tables = [_verdicts(digest, name, rows, screen) for name, rows in digest.baselines.items()]
    report = _joined(
        answer,
        _facts(facts(comparison), screen),
        *_problems(digest, "failed", screen),
        *tables,
        () if tables else _values(digest, screen),
        (line for text in digest.legend() for line in screen.paragraph(text)),
        *(profile_text(profile, screen) for profile in comparison.profiles),
        *_problems(digest, "skipped", screen),
        _layers(digest.measured, screen),
    )
    if report.count("\n") <= _ONE_SCREEN:
        return report
    return f"{report}\n{_joined([*answer, *_recap(digest, screen)])}"


def _recap(digest: Digest, screen: Screen) -> Iterator[str]:
    """The worst of it, for the end of a report whose start has scrolled away."""
    for problem in digest.problems("failed")[:_RECAP_ROWS]:
        lead = f"  {len(problem.names)} failed: "
        yield from screen.paragraph(problem.reason.partition("\n")[0], "red", lead)
    regressed = largest_first(digest.comparison.rows, "regressed")
    for row in regressed[:_RECAP_ROWS]:
        against = f" (against {row.baseline})" if len(digest.baselines) > 1 else ""
        lead = f"{wording.row_change(row):>9}  "
        yield from screen.paragraph(digest.name(row.key) + against, "red", lead)
    if len(regressed) > _RECAP_ROWS:
        yield f"{'':11}and {len(regressed) - _RECAP_ROWS} more, above"


def changes_text(changes: Changes, screen: Screen, *, full: bool) -> str:
    events = (_event(event, screen, full=full) for event in changes.events)
    return _joined(screen.paragraph(wording.changes_answer(changes.events), "bold"), *events)


def _joined(*parts: Iterable[str]) -> str:
    texts = ("\n".join(part) for part in parts)
    return "\n\n".join(filter(None, texts)) + "\n"


def _facts(named: Sequence[Fact], screen: Screen, indent: str = "") -> Iterator[str]:
    width = max(len(name) for name, _ in named) + 2
    for name, text in named:
        yield from screen.paragraph(text, lead=indent + printable(name).ljust(width))


def _problems(digest: Digest, status: str, screen: Screen) -> Iterator[list[str]]:
    for problem in digest.problems(status):
        lead = f"{len(problem.names)} {status}: "
        lines = screen.paragraph(problem.reason, "red" if status == "failed" else "", lead)
        for name in problem.names:
            lines += screen.paragraph(name, lead="  - ")
        for output in problem.output.splitlines():
            lines += screen.paragraph(output.expandtabs(), "dim", lead="  | ")
        yield lines


def _line(digest: Digest, entry: Row | Result, numbers: Sequence[str], style: str = "") -> Line:
    marks = digest.marks(entry)
    name = digest.name(entry.key) + (f"  [{', '.join(marks)}]" if marks else "")
    return Line([*numbers, name], style, digest.own_notes(entry))


def _under_suites(lines: Iterable[tuple[str, Line]]) -> Iterator[Line]:
    by_suite: dict[str, list[Line]] = {}
    for suite, line in lines:
        by_suite.setdefault(suite, []).append(line)
    # Headings would only double a table in which most suites are a single benchmark.
    headed = 1 < len(by_suite) <= sum(map(len, by_suite.values())) / 2
    for suite, members in by_suite.items():
        yield from [Line([suite]), *members] if headed else members


def _values(digest: Digest, screen: Screen) -> Iterable[str]:
    def line(result: Result) -> Line:
        numbers = [wording.value(result.value), result.unit, wording.spread(result)]
        return _line(digest, result, [*numbers, str(len(result.samples) or wording.ABSENT)])

    lines = list(_under_suites((result.suite, line(result)) for result in digest.measured))
    header = ["value", "unit", "spread", "samples", "benchmark"]
    return screen.table(header, lines, "><>>") if lines else ()


def _verdicts(digest: Digest, baseline: str, rows: Sequence[Row], screen: Screen) -> Iterator[str]:
    paired = any(row.pairs for row in rows)

    def line(row: Row) -> Line:
        values = [wording.value(row.base, row.base_unit or ""), wording.value(row.new), row.unit]
        numbers = [row.verdict, *values, wording.row_change(row), wording.interval(row)]
        pairs = [str(row.pairs or wording.ABSENT)] * paired
        return _line(digest, row, numbers + pairs, _STYLES.get(row.verdict, ""))

    flagged = [line(row) for verdict in FLAGGED for row in largest_first(rows, verdict)]
    others = _under_suites((row.suite, line(row)) for row in rows if row.verdict not in FLAGGED)
    if len(digest.baselines) > 1:
        yield from screen.paragraph(f"Against {baseline}", "bold")
    header = ["verdict", "base", "new", "unit", "change", "interval", *["pairs"] * paired]
    yield from screen.table([*header, "benchmark"], [*flagged, *others], "<>><>>" + ">" * paired)


def _layers(results: Sequence[Result], screen: Screen) -> Iterator[str]:
    cases = layer_overheads(results)
    if not cases:
        return
    columns = layer_columns(cases)
    lines = ((case.suite, Line([*wording.layer_cells(case, columns), case.case])) for case in cases)
    yield from screen.paragraph(f"Layer overheads. {LAYER_LEGEND}", "bold")
    yield from screen.table([*columns, "case"], _under_suites(lines), ">" * len(columns))


def _event(event: Event, screen: Screen, *, full: bool) -> Iterator[str]:
    def line(change: Change) -> Line:
        old, new, state = change.before.level, change.after.level, wording.change_state(change)
        numbers = [wording.value(old), wording.value(new), change.unit]
        numbers.append(wording.change(change.change, old, new))
        name = names[change] + (f"  [{state}]" if state else "")
        return Line([f"  {change.verdict}", *numbers, name], _STYLES[change.verdict])

    shown = event.changes if full else event.changes[:_CHANGES_SHOWN]
    names = change_names(event.changes)
    title = f"Event {event.id} in {event.name}: {wording.event_summary(event)}"
    yield from screen.paragraph(title, "bold")
    yield from _facts(wording.event_facts(event), screen, indent="  ")
    header = ["  verdict", "before", "after", "unit", "change", "benchmark"]
    yield from screen.table(header, map(line, shown), "<>><>")
    if rest := len(event.changes) - len(shown):
        yield f"  and {counted(rest, 'smaller change')} (--full lists all)"
