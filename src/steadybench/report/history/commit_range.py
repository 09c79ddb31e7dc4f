"""What `run --ref A..B` found: which benchmarks changed at which commit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from steadybench.model.change import Event
from steadybench.model.commit_range import RangeHistory, Unjudged
from steadybench.model.secrets import masked
from steadybench.model.text import counted
from steadybench.report.history.changes_csv import changes_csv
from steadybench.report.history.changes_markdown import event_table
from steadybench.report.history.changes_text import CHANGES_SHOWN, change_lines
from steadybench.report.output import formatting
from steadybench.report.output.formatting import short_hash
from steadybench.report.output.json_csv import strict_json
from steadybench.report.output.markup import COMMENT_LIMIT, Part, Piece, Tier, block, fit, prose
from steadybench.report.output.terminal import Screen, joined

Bisecting = Callable[[str, str], str]  # the command that searches between two commits

_NAMED = 3  # benchmarks in one remark, and remarks of one kind


def render_range(found: RangeHistory, style: str, bisecting: Bisecting, *, full: bool) -> str:
    found = masked(found)
    match style:
        case "json":
            return strict_json(found.to_json())
        case "csv":
            return changes_csv(found.changes)
        case "markdown":
            return _markdown(found, bisecting, full)
    screen = Screen.of_standard_output()

    def event_lines(event: Event) -> Iterator[str]:
        yield from screen.paragraph(_place(found, event), "bold")
        yield from screen.facts([("Differs", event.cause)], "  ") if event.cause else ()
        yield from change_lines(event, screen, None if full else CHANGES_SHOWN)
        if command := _next_step(found, event, bisecting):
            yield f"  {command}"

    head = [*screen.paragraph(_headline(found), "bold"), *screen.paragraph(_scope(found))]
    remarks = (line for text in _remarks(found, full) for line in screen.paragraph(text))
    return joined(head, *map(event_lines, found.changes.events), remarks)


def _markdown(found: RangeHistory, bisecting: Bisecting, full: bool) -> str:
    head = f"**{prose(_headline(found))}**\n\n{prose(_scope(found))}\n\n"
    parts: list[Part | Piece] = [Piece(head, Tier.ANSWER)]
    for event in found.changes.events:
        cause = f"{prose(f'Cause: {event.cause}')}\n\n" * bool(event.cause)
        parts.append(event_table(event, f"### {prose(_place(found, event))}\n\n{cause}"))
        if command := _next_step(found, event, bisecting):
            parts.append(Piece(block(command, "sh"), Tier.NEWS, "commands"))
    parts += (Piece(f"- {prose(text)}\n", Tier.CONTEXT, "notes") for text in _remarks(found, full))
    return fit(parts, None if full else COMMENT_LIMIT)


def _headline(found: RangeHistory) -> str:
    if not found.benchmarks:
        return "No benchmark could be compared between two commits."
    sure = found.changes.only(lambda change: not change.unconfirmed)
    changed, benchmarks = {c.key for c in sure.changes}, counted(found.benchmarks, "benchmark")
    unsure = len(found.changes.changes) - len(sure.changes)
    doubt = f"; {counted(unsure, 'possible change')} unconfirmed" * bool(unsure)
    if not changed:
        return f"No change found in {benchmarks}{doubt}."
    return (
        f"{len(changed)} of {benchmarks} changed, at {counted(len(sure.events), 'place')}{doubt}."
    )


def _scope(found: RangeHistory) -> str:
    stored = sum(commit.run_id is not None for commit in found.commits)
    ends = formatting.commit_range(found.commits[0].hash, found.commits[-1].hash)
    earlier = f" ({stored - found.measured_now} earlier)" * (stored > found.measured_now)
    return (
        f"Measured {stored} of the {found.length} commits of {ends}{earlier}, "
        f"beside {' and '.join(found.references)}; stored as {found.name}."
    )


def _place(found: RangeHistory, event: Event) -> str:
    before, after = found.ends_of(event)
    facts = f"{formatting.day(after.date)}, event {event.id}"
    if _is_one_commit(found, event):
        word = "Perhaps at" if event.unconfirmed else "At"
        return f"{word} {short_hash(after.hash)} ({facts}): {after.subject}"
    ends = f"{short_hash(before.hash)} and {short_hash(after.hash)}"
    if event.changes[0].kind == "creep":
        return f"Slowly, from about {short_hash(after.hash)} on ({facts})"
    word = "Perhaps between" if event.unconfirmed else "Between"
    return f"{word} {ends} ({counted(after.place - before.place, 'commit')}, {facts})"


def _is_one_commit(found: RangeHistory, event: Event) -> bool:
    before, after = found.ends_of(event)
    return after.place - before.place == 1 and event.changes[0].kind == "step"


def _next_step(found: RangeHistory, event: Event, bisecting: Bisecting) -> str:
    if event.changes[0].kind != "step" or (_is_one_commit(found, event) and not event.unconfirmed):
        return ""
    return masked(bisecting(*(short_hash(end.hash) for end in found.ends_of(event))))


def _remarks(found: RangeHistory, full: bool) -> Iterator[str]:
    """All that a change could be hiding in."""
    most = None if full else _NAMED
    passed = [
        f"Not measured: {short_hash(commit.hash)}: {_first_line(commit.problem)}"
        for commit in found.commits
        if commit.problem
    ]
    yield from _first(passed, most, "more commit", "not measured")
    alike: dict[tuple[tuple[str, ...], str], list[Unjudged]] = defaultdict(list)
    for one in found.unjudged:
        alike[one.commits, _first_line(one.reason)].append(one)
    gaps = [
        f"Not compared at {_some(commits)}: {_listed([one.label for one in own], most)}: {reason}"
        for (commits, reason), own in alike.items()
    ]
    yield from _first(gaps, most, "more reason", "for not comparing")
    if noisy := sorted(found.noisy, key=lambda one: -one.resolution):
        bounds = [f"{one.label} ({formatting.bound(one.resolution)})" for one in noisy]
        yield f"Noise could hide a step in {_listed(bounds, most)}; --iterations takes more pairs."


def _first(lines: list[str], most: int | None, noun: str, rest: str) -> list[str]:
    more = len(lines) - len(lines[:most])
    return lines[:most] + [f"And {counted(more, noun)} {rest} (--full lists all)."] * bool(more)


def _listed(names: Sequence[str], most: int | None) -> str:
    more = len(names) - len(names[:most])
    return ", ".join(names[:most]) + f" and {more} more" * bool(more)


def _some(commits: Sequence[str]) -> str:
    if len(commits) == 1:
        return short_hash(commits[0])
    return f"{len(commits)} commits from {short_hash(commits[0])} to {short_hash(commits[-1])}"


def _first_line(text: str) -> str:
    return text.partition("\n")[0]
