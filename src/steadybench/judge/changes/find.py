"""The changes in a history: where each series moved, what else changed there, what is open."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import structs

from steadybench.judge.changes.compact_history import Page, page_of
from steadybench.judge.changes.drift_since_run import PinnedRun
from steadybench.judge.changes.events import (
    Found,
    Group,
    Moved,
    by_rank,
    coinciding,
    end_of,
    event_id,
    event_of,
    found_between,
)
from steadybench.judge.changes.means import slow_calls
from steadybench.judge.changes.moves import moves_of, steps_of
from steadybench.judge.changes.series import Series, means_of, segments, series_in
from steadybench.judge.changes.states import Acceptances, fresh_starts, states_of
from steadybench.judge.changes.unconfirmed import Focus, unconfirmed_steps
from steadybench.judge.history.baseline import STRICT, MatchPolicy
from steadybench.judge.identity import current_keys
from steadybench.judge.verdict import check_threshold, threshold_of
from steadybench.model import arguments
from steadybench.model.change import Acceptance, Changes
from steadybench.model.comparison import DEFAULT_THRESHOLD, WINDOW
from steadybench.model.result import Key
from steadybench.model.run import Run
from steadybench.model.run_arguments import blaming_bad_fields, one_run, runs_of
from steadybench.model.selection import selects
from steadybench.stats.noise import ASSUMED_MEAN_NOISE
from steadybench.stats.segments import Segment, Windows


class Fit(NamedTuple):
    """Every series of a history, and the stretches of each."""

    runs: Sequence[Run]
    lines: dict[tuple[str, str], str]
    series: list[Series]
    parts: list[list[Segment]]
    means: "Fit | None" = None  # of the series that have them


def fit_of(runs: Sequence[Run]) -> Fit:
    return fit_in([page_of(run) for run in runs])


def fit_in(
    pages: Sequence[Page], windows: Windows | None = None, keys: dict[Key, Key] | None = None
) -> Fit:
    """`keys` saves the work if `current_keys` has been called on the same runs."""
    runs = [page.run for page in pages]
    lines = _lines(runs)
    series = series_in(pages, lines, keys or current_keys(runs))
    means = list(filter(None, map(means_of, series)))
    of_means = Fit(runs, lines, means, segments(means, windows)) if means else None
    return Fit(runs, lines, series, segments(series, windows), of_means)


def find_changes(
    runs: Sequence[Run],
    *,
    threshold: float = DEFAULT_THRESHOLD,
    acceptances: Iterable[Acceptance] = (),
    since: Run | None = None,
    pattern: str | None = None,
    fit: Fit | None = None,
    policy: MatchPolicy = STRICT,
) -> Changes:
    """The changes in `runs`, which are oldest first within each name, grouped into events.

    With `since`, only those after that run, and each series' drift from it. `pattern` keeps the
    benchmarks that it selects, and leaves the events' ids as they are. `fit` saves the work if
    `fit_of` has been called on the same runs.
    """
    runs, threshold = runs_of("runs", runs), check_threshold(threshold)
    acceptances = arguments.items_of("acceptances", acceptances, Acceptance)
    since = None if since is None else one_run("since", since)
    pattern = None if pattern is None else arguments.regex("pattern", pattern)
    fit = None if fit is None else arguments.instance("fit", fit, Fit)
    policy = arguments.instance("policy", policy, MatchPolicy)
    with blaming_bad_fields(runs=runs, since=since):
        pin = PinnedRun(since, runs) if since else None
        return changes_in(fit or fit_of(runs), threshold, acceptances, policy, pin, pattern)


def changes_in(
    fit: Fit,
    threshold: float,
    acceptances: Iterable[Acceptance],
    policy: MatchPolicy,
    pin: PinnedRun | None = None,
    pattern: str | None = None,
    focus: Focus | None = None,
) -> Changes:
    """`find_changes`, for arguments that have been checked."""
    order = _order(fit.runs)
    moved: dict[tuple[str, str, str], list[Found]] = defaultdict(list)
    accepted = Acceptances(acceptances)
    moves = list(_moves(fit, accepted, threshold, policy, focus))
    if fit.means:
        of_means = _moves(fit.means, accepted, threshold, policy, focus, ASSUMED_MEAN_NOISE)
        moves += list(slow_calls(of_means, moves))
    for series, _, found in moves:
        moved[series.name, fit.lines[series.name, series.machine], found.change.kind].append(found)
    groups = [group for found in moved.values() for group in coinciding(found, order)]
    if pin:
        groups = [group for group in groups if pin.precedes(group.after)]
        groups += _drifts(fit, pin, order, threshold)
    kept = (
        g._replace(members=[m for m in g.members if selects(pattern, m.change)]) for g in groups
    )
    return Changes(events=by_rank(event_of(group) for group in kept if group.members))


def _moves(
    fit: Fit,
    acceptances: Acceptances,
    threshold: float,
    policy: MatchPolicy,
    focus: Focus | None,
    least_noise: float = 0.0,
) -> Iterator[Moved]:
    thresholds = [threshold_of(series.results[-1], threshold) for series in fit.series]
    all_steps = list(map(steps_of, fit.series, fit.parts, thresholds))
    starts = [[step.start for step in steps] for steps in all_steps]
    retired = _retired(fit)
    live = {
        at: one for at, one in enumerate(fit.series) if (one.name, id(one.runs[-1])) not in retired
    }
    unconfirmed = dict(
        unconfirmed_steps(live, starts, fit.runs, threshold, policy, least_noise, focus)
    )
    for at, (series, parts, least) in enumerate(
        zip(fit.series, fit.parts, thresholds, strict=True)
    ):
        if focus and at not in unconfirmed and not focus.has_one_of(series, starts[at]):
            continue
        own, is_live, latest = acceptances.on(series), at in live, unconfirmed.get(at, [])
        moves = moves_of(series, parts, all_steps[at], latest, fresh_starts(series, own), least)
        states = states_of(series, parts, moves, own, least, policy)
        for move, state in zip(moves, states, strict=True):
            if move.seam:
                continue
            old, new = move.ends or (move.start - 1, move.start)
            ends = end_of(series, old, move.before), end_of(series, new, move.after)
            found = found_between(series, *ends, move.kind)
            change = structs.replace(
                found.change,
                open=state.open and is_live,
                accepted=state.accepted,
                unconfirmed=move.unconfirmed,
                remaining=state.remaining if is_live else None,
                ended=_date(series, state.ended),
                until=_date(series, move.stop - 1 if move.kind == "creep" else None),
            )
            yield Moved(series, move, found._replace(change=change))


def _date(series: Series, at: int | None) -> datetime | None:
    return None if at is None else series.runs[at].date


def _retired(fit: Fit) -> set[tuple[str, int]]:
    """Runs with a window of runs after them. A benchmark last seen there is gone, not open."""
    later: Counter[tuple[str, str]] = Counter()
    retired = set()
    for run in reversed(fit.runs):
        line = run.name, fit.lines.get((run.name, run.machine), "")
        if later[line] >= WINDOW:
            retired.add((run.name, id(run)))
        # A run that was asked for only a part says nothing about the rest.
        later[line] += bool(run.results) and not run.selection.filter
    return retired


def _drifts(fit: Fit, pin: PinnedRun, order: dict[int, int], threshold: float) -> Iterator[Group]:
    drifts: dict[tuple[str, str], list[Found]] = defaultdict(list)
    for series, parts in zip(fit.series, fit.parts, strict=True):
        if drift := pin.drift(series, parts, threshold):
            drifts[series.name, fit.lines[series.name, series.machine]].append(drift)
    for found in drifts.values():
        latest = max((one.after for one in found), key=lambda run: order[id(run)])
        yield Group(event_id(found[0].change, pin.run), pin.run, latest, found)


def _order(runs: Sequence[Run]) -> dict[int, int]:
    """The runs of one name are numbered in a row."""
    return {id(run): place for place, run in enumerate(sorted(runs, key=lambda run: run.name))}


def _lines(runs: Sequence[Run]) -> dict[tuple[str, str], str]:
    """For each name and machine, the first machine of the line that it continues.

    Machines whose runs overlap in time stay apart. One that starts after another has stopped
    takes its place, so that a step at the handover is found and put down to the host.
    """
    machines = [
        sorted(set(map(run.machine_of, run.results))) if run.merged else [run.machine]
        for run in runs
    ]
    last = {(run.name, m): index for index, run in enumerate(runs) for m in machines[index]}
    lines: dict[tuple[str, str], str] = {}
    ended: dict[str, list[str]] = defaultdict(list)
    for index, run in enumerate(runs):
        keys, free = [(run.name, machine) for machine in machines[index]], ended[run.name]
        lines |= {key: free.pop() if free else key[1] for key in keys if key not in lines}
        free += [lines[key] for key in keys if last[key] == index]
    return lines
