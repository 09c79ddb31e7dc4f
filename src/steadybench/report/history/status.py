"""`status`: each nightly history's last run, what is new and what is open, in one screen."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from shlex import quote
from typing import NamedTuple

from steadybench.model.comparison import Row
from steadybench.model.display_units import figures
from steadybench.model.ranking import size_of
from steadybench.model.status import Standing, Status
from steadybench.model.text import counted
from steadybench.report.comparison.grouping import group_by
from steadybench.report.comparison.json_csv import row_entry
from steadybench.report.comparison.unresolved import noisy_line
from steadybench.report.output import formatting, json_csv
from steadybench.report.output.markup import (
    COMMENT_LIMIT,
    Part,
    Piece,
    Tier,
    code,
    fit,
    prose,
    table,
    table_row,
)
from steadybench.report.output.terminal import SCREEN_LINES, Line, Screen

_MOST_ROWS = 10  # of each list
# The rows of what is new and of each other list, tried in turn until all fits a screen.
_CUTS = [*((n, m) for n in range(_MOST_ROWS, 0, -1) for m in (n, (n + 1) // 2)), (0, 0)]
_LONGEST_CAUSE = 200
_COLUMNS = (
    "name date machine commit commit_before state suite label unit base new change "
    "open_change open_since_commit open_since_date open_event notes open_steps"
)


class View(NamedTuple):
    now: datetime
    full: bool = False
    flags: str = ""  # what the commands that go further need, to find the same folder


class _Section(NamedTuple):
    heading: str
    columns: Sequence[str]  # the last is the benchmark
    rows: list[list[str]]


def render_status(status: Status, style: str, view: View) -> str:
    match style:
        case "json":
            return json_csv.strict_json(status.to_json())
        case "csv":
            entries = (entry for standing in status.standings for entry in _entries(standing))
            return json_csv.table_csv(_COLUMNS.split(), entries)
        case "markdown":
            return _markdown(status, view)
    screen = Screen.of_standard_output()
    for news, others in [(None, None)] if view.full else _CUTS:
        if len(lines := list(_text(status, view, screen, news, others))) < SCREEN_LINES:
            break
    return "\n".join(lines) + "\n"


def _headline(status: Status, now: datetime) -> str:
    return " ".join(filter(None, [*findings(status), overdue_sentence(status, now)]))


def findings(status: Status) -> list[str]:
    """The first line's sentences that hold at any time. The last has the counts."""
    standings = status.standings
    new = [(row, standing) for standing in standings for row in standing.regressed]
    sentences = [_without_regression(standings)]
    if new:
        row, standing = max(new, key=lambda pair: size_of(pair[0].change))
        size = f"{formatting.row_change(row)} ({_values(row)})" if row.change else _values(row)
        worst = f"{size} in {standing.name}: {row.label}"
        sentences = [f"{counted(len(new), 'new regression')}, the worst {worst}."]
    unmeasured = [standing for standing in standings if not standing.measured]
    unjudged = [standing for standing in standings if standing.measured and not standing.judged]
    if len(unmeasured) + len(unjudged) == len(standings):
        sentences = []
    sentences[:0] = (
        f"Nothing was {done}{_where(names, status)}."
        for done, names in (("measured", unmeasured), ("judged", unjudged))
        if names or (done == "measured" and not standings)
    )
    counts = {
        "still open": sum(len(standing.open) for standing in standings),
        "inconclusive": sum(standing.inconclusive for standing in standings),
        "failed or missing": sum(len(standing.broken) for standing in standings),
    }
    if noisy := sum(len(standing.noisy) for standing in standings):
        counts["noisy"] = noisy
    return [*sentences, ", ".join(f"{n} {words}" for words, n in counts.items()) + "."]


def overdue_sentence(status: Status, now: datetime) -> str:
    late = [standing for standing in status.standings if _is_overdue(standing, now)]
    return f"The next run is overdue{_where(late, status)}." if late else ""


def _without_regression(standings: Sequence[Standing]) -> str:
    judged = sum(standing.judged for standing in standings)
    unresolved = sum(standing.inconclusive + len(standing.noisy) for standing in standings)
    improved = sum(len(standing.improved) for standing in standings)
    if unresolved == judged:
        return "Could not tell whether anything regressed."
    finding = f"{improved} improved, and no new regression" if improved else "No new regression"
    doubt = f" seen, but could not tell for {unresolved} of {judged}" * bool(unresolved)
    return f"{finding}{doubt}."


def _where(some: Sequence[Standing], status: Status) -> str:
    if len(some) == len(status.standings):
        return ""
    return f" in {some[0].name if len(some) == 1 else counted(len(some), 'name')}"


def _is_overdue(standing: Standing, now: datetime) -> bool:
    return standing.due is not None and standing.due < now


def _values(row: Row) -> str:
    base, new, unit = figures(row.unit, row.base, row.new)
    return f"{base} to {new} {unit}".rstrip() if row.base is not None else f"{new} {unit}".rstrip()


def _health(standing: Standing, now: datetime) -> str:
    last, verdicts = standing.last, [row.verdict for row in standing.broken]
    overdue = ", overdue" if _is_overdue(standing, now) else ""
    counts = [f"{standing.measured} measured"]
    counts += [f"{verdicts.count(w)} {w}" for w in ("failed", "missing") if w in verdicts]
    counts += [f"{standing.gone} gone in recent runs"] * bool(standing.gone)
    counts += [f"{standing.inconclusive} inconclusive"] * bool(standing.inconclusive)
    counts += ["none judged"] * (not standing.judged)
    return (
        f"{standing.name}: last run {formatting.age(last.date, now)} ago{overdue} "
        f"({formatting.instant(last.date)}, on {last.machine}); {', '.join(counts)}"
    )


def _news(standing: Standing) -> str:
    before, last = standing.before, standing.last
    counts = f"{len(standing.regressed)} regressed, {len(standing.improved)} improved"
    counts = counts if standing.judged else "not known"
    if before is None:
        return "This is its first run, so there is nothing to judge it against."
    if before.commit and before.commit == last.commit:
        return f"New at the same commit, {formatting.short_hash(last.commit)}: {counts}"
    if before.commit or last.commit:
        return f"New in {formatting.commit_range(before.commit, last.commit)}: {counts}"
    return f"New since {formatting.instant(before.date)}: {counts}"


def _sections(standing: Standing, view: View) -> Iterator[_Section]:
    shown = (*standing.regressed, *standing.improved * view.full)
    new = [[formatting.row_change(r), _values(r), r.open_event, r.label] for r in shown]
    yield _Section(_news(standing), ("Change", "Values", "Event", "Benchmark"), new)
    if standing.noisy:
        yield _Section(noisy_line(standing.noisy), (), [])
    if alike := _grouped(standing.broken, view, lambda r: (r.verdict, r.suite, _reason(r))):
        alike.sort(key=lambda members: (members[0].verdict != "failed", -len(members)))
        rows = list(map(_broken_cells, alike))
        yield _Section(f"Failed or missing: {len(standing.broken)}", ("State", "Benchmark"), rows)
    if events := _grouped(standing.open, view, lambda row: row.open_event or row.key):
        rows = [_open_cells(members, view.now) for members in events]
        among = f" in {counted(len(events), 'event')}" * (len(events) < len(standing.open))
        columns = ("Change", "Age", "Event", "Benchmark")
        yield _Section(f"Still open from earlier runs: {len(standing.open)}{among}", columns, rows)


def _grouped(rows: Sequence[Row], view: View, key: Callable[[Row], object]) -> list[list[Row]]:
    return list(group_by(rows, lambda row: row.key if view.full else key(row)).values())


def _reason(row: Row) -> str:
    has_one = row.notes and row.verdict == "failed"
    return row.notes[0].partition("\n")[0][:_LONGEST_CAUSE] if has_one else ""


def _broken_cells(members: Sequence[Row]) -> list[str]:
    first = members[0]
    which = f"{len(members)} of {first.suite}" if len(members) > 1 else first.label
    return [first.verdict, ": ".join(filter(None, [which, _reason(first)]))]


def _open_cells(members: Sequence[Row], now: datetime) -> list[str]:
    """The worst one's size, and the time for which all have been open."""
    size, *_, event = formatting.open_cells(members[0], now)
    age = formatting.age(max(row.open_since.date for row in members if row.open_since), now)
    others = f", and {len(members) - 1} more" if len(members) > 1 else ""
    return [size, age, event, members[0].label + others]


def _further(status: Status) -> Iterator[tuple[str, str]]:
    if status.standings:
        first = status.standings[0]
        name, rows = quote(first.name), (*first.regressed, *first.open)
        yield f"compare {name} {name} --full" if first.before else f"show {name}", "every row"
        if event := next((row.open_event for row in rows if row.open_event), None):
            yield f"show {event}", "an event, and what to do about it"
        yield f"changes {name} --since 7d", "the week's events"
        yield "history REGEX", "series, with plots"
    if status.other_names:
        yield "list", counted(status.other_names, "other name")


def _text(
    status: Status, view: View, screen: Screen, news: int | None, others: int | None
) -> Iterator[str]:
    """With at most so many rows in each list. At 0, a name has a single line."""
    yield from screen.paragraph(_headline(status, view.now), "bold")
    for standing in status.standings:
        if news == 0:
            counts = f"{len(standing.regressed)} regressed, {len(standing.open)} open"
            counts += f", {len(standing.noisy)} noisy" * bool(standing.noisy)
            yield from screen.paragraph(f"{_health(standing, view.now)}; {counts}")
            continue
        yield from ["", *screen.paragraph(_health(standing, view.now), "bold")]
        if standing.notes:
            notes = "; ".join(standing.notes)
            is_long = news and len(notes) > _LONGEST_CAUSE
            yield from screen.paragraph(
                f"{notes[:_LONGEST_CAUSE]}..." if is_long else notes, "", "  "
            )
        for place, (heading, columns, rows) in enumerate(_sections(standing, view)):
            most = others if place else news
            cut = f" (the worst {most})" if most and len(rows) > most else ""
            yield from screen.paragraph(heading + cut, lead="  ")
            lines = [Line(["  ", *cells]) for cells in rows[:most]]
            yield from screen.columns(lines, "<>".ljust(len(columns), ">"))
    yield from ["", *screen.commands(_further(status), view.flags)]


def _markdown(status: Status, view: View) -> str:
    def piece(rank: int, cells: Sequence[str]) -> Piece:
        text = table_row([*map(prose, cells[:-1]), code(cells[-1])])
        return Piece(text, Tier.ALARM if rank < _MOST_ROWS else Tier.TABLE, "rows")

    answer = prose(_headline(status, view.now))
    parts: list[Part | Piece] = [Piece(f"**{answer}**\n\n", Tier.ANSWER)]
    for standing in status.standings:
        facts = [_health(standing, view.now), *standing.notes]
        text = "".join(f"{prose(fact)}\n\n" for fact in facts)
        parts.append(Piece(f"### {prose(standing.name)}\n\n{text}", Tier.ALARM, "names"))
        for heading, columns, rows in _sections(standing, view):
            cut = not view.full and len(rows) > _MOST_ROWS
            heading += f" (the worst {_MOST_ROWS})" * cut
            pieces = map(piece, range(_MOST_ROWS if cut else len(rows)), rows)
            parts.append(Piece(f"{prose(heading)}\n\n", Tier.ALARM, "headings"))
            parts.append(table(columns, ">" * (len(columns) - 1) + "<", pieces))
    for command, why in _further(status):
        line = f"- {code(f'steadybench {command}{view.flags}', in_table=False)}: {why}\n"
        parts.append(Piece(line, Tier.SUMMARY, "commands"))
    return fit(parts, None if view.full else COMMENT_LIMIT)


def _entries(standing: Standing) -> Iterator[dict[str, object]]:
    """A name without news still has a line."""
    run = standing.last.to_json() | {"name": standing.name}
    run["commit_before"] = standing.before and standing.before.commit
    rows = (*standing.regressed, *standing.broken, *standing.improved)
    states = [*((row.verdict, row) for row in rows), *(("open", row) for row in standing.open)]
    yield from (row_entry(row) | run | {"state": state} for state, row in states)
    if not states:
        yield run | {"state": _quiet_state(standing)}


def _quiet_state(standing: Standing) -> str:
    """`steady` only if every judged row is unchanged."""
    if not standing.judged:
        return "unjudged"
    return "inconclusive" if standing.inconclusive else "noisy" if standing.noisy else "steady"
