"""What the stored history says of a range of commits."""

from collections.abc import Iterator, Mapping, Sequence

from steadybench.git.commits import subject_of
from steadybench.judge.changes.commit_ranges import RangeFit
from steadybench.judge.changes.find import find_changes
from steadybench.judge.changes.series import Series
from steadybench.judge.verdict import ruled_out, threshold_of
from steadybench.model.change import Changes, Event
from steadybench.model.commit_range import Noisy, RangeCommit, RangeHistory, Unjudged
from steadybench.model.notes.planning import Referring
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.plan.commit_range import CommitRange
from steadybench.store.entries import COMMIT_DIGITS
from steadybench.store.folder import Store
from steadybench.tasks.history.cached_changes import stored_fit

_ABSENT = "it is not among their benchmarks"
_APART = "ordinary runs or another reference lie between them, and `changes` judges by those"


def range_runs(store: Store, name: str, commits: CommitRange, setup: str) -> dict[str, Run]:
    """By commit, the latest run that a range with this set-up has stored."""
    starts = {commit[:COMMIT_DIGITS] for commit in commits.dates}
    runs = store.each(name, (entry for entry in store.entries(name) if entry.commit in starts))
    return {
        run.commit.hash: run
        for run in runs
        if run.commit and run.in_range and run.in_range.setup == setup
    }


def range_history(
    store: Store,
    commits: CommitRange,
    runs: Sequence[Run],
    problems: Mapping[str, str],
    measured_now: int,
    threshold: float,
) -> RangeHistory:
    """`runs` are the range's own, oldest first. Its changes are those that `changes` finds."""
    name, machine = runs[-1].name, runs[-1].machine
    keys = dict.fromkeys(result.key for run in runs for result in run.results)
    fit = stored_fit(store, name)
    found = find_changes(fit.runs, threshold=threshold, acceptances=store.acceptances(), fit=fit)
    own = found.only(lambda change: change.key in keys and change.machine == machine)
    events = [event for event in own.events if _is_within(event, commits)]
    series = {(s.suite, s.label): s for s in fit.series if s.machine == machine}
    fits = {key: _fits_within(series[key], commits) for key in keys if key in series}
    ids = {run.commit.hash: run.id for run in runs if run.commit}
    shown = {*ids, *problems, *(end.commit for e in events for end in (e.before, e.after))}
    return RangeHistory(
        name=name,
        length=len(commits.dates),
        commits=tuple(
            RangeCommit(
                hash=commit,
                place=place,
                date=date,
                subject=subject_of(commits.repository, commit),
                run_id=ids.get(commit),
                problem=problems.get(commit),
            )
            for place, (commit, date) in enumerate(commits.dates.items())
            if commit in shown
        ),
        measured_now=measured_now,
        references=tuple(dict.fromkeys(run.reference.name for run in runs if run.reference)),
        benchmarks=sum(map(bool, fits.values())),
        changes=Changes(events=tuple(sorted(events, key=lambda event: event.after.date))),
        unjudged=tuple(_unjudged(runs, {key: len(fits.get(key, ())) for key in keys})),
        noisy=tuple(
            Noisy(suite=key[0], label=key[1], resolution=resolution)
            for key, own_fits in fits.items()
            if (resolution := max((one.resolution for one in own_fits), default=0.0))
            > ruled_out(threshold_of(series[key].results[-1], threshold))
        ),
    )


def _is_within(event: Event, commits: CommitRange) -> bool:
    ends = {event.before.commit, event.after.commit}
    return len(ends) == 2 and ends <= commits.dates.keys()


def _fits_within(series: Series, commits: CommitRange) -> list[RangeFit]:
    inside = [at for at, r in enumerate(series.runs) if r.commit and r.commit.hash in commits.dates]
    return [one for one in series.ranges if any(map(one.decides, inside[1:]))]


def _unjudged(runs: Sequence[Run], fits: Mapping[Key, int]) -> Iterator[Unjudged]:
    """`fits` counts the unbroken rows of commits that each benchmark has."""
    results = {run.commit.hash: {r.key: r for r in run.results} for run in runs if run.commit}
    for (suite, label), rows in fits.items():
        reasons = {commit: _lack(own.get((suite, label))) for commit, own in results.items()}
        if lacking := tuple(commit for commit, reason in reasons.items() if reason):
            yield Unjudged(suite=suite, label=label, commits=lacking, reason=reasons[lacking[0]])
        elif rows != 1 and len(results) > 1:
            yield Unjudged(suite=suite, label=label, commits=tuple(results), reason=_APART)


def _lack(result: Result | None) -> str:
    """Why it has no ratio to the reference; empty if it has."""
    if result is None:
        return _ABSENT
    if result.status != "ok":
        return f"{result.status}: {result.reason}"
    if result.reference_value:
        return ""
    return next(filter(Referring.NO_VALUE.is_kind_of, result.notes), "it has no reference")
