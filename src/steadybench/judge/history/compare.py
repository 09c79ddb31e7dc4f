"""A run's rows: each result set against its past, by the rule of `judge.verdict`."""

import math
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import get_args

from msgspec import structs

from steadybench.judge.causes import causes_since, spread_causes
from steadybench.judge.changes.find import changes_in, fit_of
from steadybench.judge.history.baseline import MatchPolicy, past_of
from steadybench.judge.history.estimates import Finding, Level, Subject, findings, histories_of
from steadybench.judge.history.open_regressions import with_open
from steadybench.judge.history.own_steps import OwnSteps
from steadybench.judge.history.spells import points_of
from steadybench.judge.history.unjudged import unjudged, with_absent
from steadybench.judge.history.window import Window
from steadybench.judge.pairs.versus import versus_rows
from steadybench.judge.rows import named, notes_of, row_for, run_words
from steadybench.judge.setup_differences import result_differences, run_differences
from steadybench.judge.verdict import (
    MEAN_THRESHOLD,
    check_threshold,
    held_to_limit,
    is_beyond_limit,
    threshold_of,
    with_verdict,
    without_undone_gain,
    worse_of,
)
from steadybench.model import arguments
from steadybench.model.change import Acceptance, Changes
from steadybench.model.comparison import DEFAULT_THRESHOLD, WINDOW, Comparison, Row
from steadybench.model.display_units import with_units
from steadybench.model.notes.judging import Doubt, Judging
from steadybench.model.notes.upgrading import Upgrading
from steadybench.model.result import Result
from steadybench.model.run import Run, window_of
from steadybench.model.run_arguments import blaming_bad_fields, one_run, runs_of
from steadybench.model.text import counted
from steadybench.stats.noise import ASSUMED_MEAN_NOISE, ENOUGH_RUNS


def compare(
    base: Sequence[Run],
    new: Run,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    level: Level = "auto",
    window: int = WINDOW,
    any_machine: bool = False,
    any_arguments: bool = False,
    acceptances: Iterable[Acceptance] = (),
    changes: Changes | None = None,
) -> Comparison:
    """Judge each result of `new` against the last `window` runs of `base`, which is oldest first.

    By default a benchmark's level is the median of its latest runs since its last step. Only runs
    from the same machine with the same arguments give it, unless `any_...` says otherwise.
    What is open is found in all of `base`, unless its `changes` are given. They move no verdict.
    """
    base, new = runs_of("base", base), one_run("new", new)
    with blaming_bad_fields(new=new, base=base):
        return compared(
            base,
            new,
            check_threshold(threshold),
            arguments.choice("level", level, get_args(Level)),
            arguments.count("window", window),
            MatchPolicy(
                arguments.flag("any_machine", any_machine),
                arguments.flag("any_arguments", any_arguments),
            ),
            arguments.items_of("acceptances", acceptances, Acceptance),
            None if changes is None else arguments.instance("changes", changes, Changes),
            Window(),
        )


def compared(
    base: Sequence[Run],
    new: Run,
    threshold: float,
    level: Level,
    window: int,
    policy: MatchPolicy,
    acceptances: Sequence[Acceptance],
    changes: Changes | None,
    layout: Window,
) -> Comparison:
    """`compare`, for arguments that have been checked. Successive runs can share a `layout`."""
    blank = Comparison(run=new, versus=versus_rows(new.results, threshold), threshold=threshold)
    if not base:
        beyond = filter(is_beyond_limit, new.results)
        held = (held_to_limit(row_for(r, "", "new", notes=notes_of(r)), r) for r in beyond)
        return structs.replace(blank, rows=tuple(held))
    name, recent = base[-1].name, window_of(base, new, window)
    layout.move_to(recent)
    steps = OwnSteps(layout, new, threshold, policy, acceptances)
    keys = layout.keys_with(new)
    spells, by_key, subjects = layout.spells_by(keys), {}, []
    for result in new.results:
        earlier = spells.get(keys[result.key], [])
        past = past_of((new, result), earlier, policy)
        if level == "auto" and (step := steps.repeated(result)):
            past = past.before(step)
        if result.status == "ok" and past.values:
            subjects.append((result, past))
        else:
            by_key[result.key] = unjudged((new, result), points_of(earlier), past, policy, name)
    rows = map(_explained, _rows(subjects, name, threshold, level), subjects)
    explained = spread_causes(list(rows), [result for result, _ in subjects])
    for (result, _), row in zip(subjects, _with_differences(explained, subjects, new), strict=True):
        by_key[result.key] = steps.with_acceptance(row, result)

    own = (run for run in reversed(recent) if policy.any_machine or run.machine == new.machine)
    latest = next(own, None)
    found = with_absent(by_key, latest or recent[-1], new, keys, name)
    if changes is None:
        runs = [run for run in (*base, new) if run.name == name]
        changes = changes_in(fit_of(runs), threshold, acceptances, policy)
    differences = run_differences(latest, new) if latest else []
    notes = tuple(f"{name}, since {named(latest or new)}: {text}" for text in differences)
    if anew := sum(row.starts_anew for row in by_key.values()):
        notes = (Upgrading.SOME_ANEW(name=name, benchmarks=counted(anew, "benchmark")), *notes)
    return structs.replace(blank, rows=with_open(found, new, name, changes, policy), notes=notes)


def _rows(subjects: Sequence[Subject], name: str, threshold: float, level: Level) -> list[Row]:
    """The values are judged together, and so are their means."""

    def judged(own: Sequence[Subject], least_noise: float = 0.0) -> list[Row]:
        found = findings(histories_of(own, threshold, level, least_noise)) if own else []
        return [_row(*each, name, threshold) for each in zip(own, found, strict=True)]

    rows = judged(subjects)
    with_mean = (at for at, (result, _) in enumerate(subjects) if result.mean)
    means = {at: mean for at in with_mean if (mean := _of_mean(subjects[at], threshold))}
    for at, row in zip(means, judged(list(means.values()), ASSUMED_MEAN_NOISE), strict=True):
        rows[at] = worse_of(rows[at], row)
    return rows


def _with_differences(rows: Sequence[Row], subjects: Sequence[Subject], new: Run) -> Iterator[Row]:
    """Each with notes on what else has changed since its latest point."""
    of_runs: dict[int, list[str]] = {}
    for row, (result, past) in zip(rows, subjects, strict=True):
        run, old = past.points[-1]
        if id(run) not in of_runs:
            of_runs[id(run)] = run_differences(run, new)
        notes = of_runs[id(run)] + result_differences(old, result)
        yield structs.replace(row, notes=(*row.notes, *notes)) if notes else row


def _explained(row: Row, subject: Subject) -> Row:
    result, past = subject
    if not result.amounts:
        return row
    earlier = [old for _, old in past.points[-ENOUGH_RUNS:]]
    has_moved = row.verdict not in ("unchanged", "noisy")
    return structs.replace(row, causes=causes_since(earlier, result, has_moved=has_moved))


def _of_mean(subject: Subject, threshold: float) -> Subject | None:
    def share(result: Result) -> float:
        return max(result.mean / result.value, 0.0) if result.mean and result.value else 0.0

    result, past = subject
    known = [at for at, (_, old) in enumerate(past.points) if share(old)] if share(result) else []
    if not known:
        return None
    values = [past.values[at] * share(past.points[at][1]) for at in known]
    mean = structs.replace(
        result,
        value=result.mean,
        measurements=result.mean_measurements,
        threshold=max(threshold_of(result, threshold), MEAN_THRESHOLD),
    )
    return mean, past.only(known)._replace(values=values, borrowed=[])


def _row(subject: Subject, finding: Finding, name: str, threshold: float) -> Row:
    result, past = subject
    row = row_for(result, name, "inconclusive", machine_change=past.machine_change)
    row = with_verdict(row, finding.estimate, threshold_of(result, threshold))
    notes = [_doubt(row, subject, finding)] if row.verdict in ("inconclusive", "noisy") else []
    row = without_undone_gain(row, result, map(itemgetter(1), past.points))
    notes += row.notes
    if step := past.cut_at:
        notes.append(Judging.STILL_REGRESSED(run=run_words(step.date, step.commit)))
    previous = finding.previous_level
    if not math.isnan(previous) and (row.base != previous or row.verdict != "unchanged"):
        old, latest = with_units(result.unit, previous, past.values[-1])
        run = named(past.points[-1][0])
        notes.append(Judging.UNSTEADY(name=name, level=old, run=run, value=latest))
    if result.measurements:
        values = ", ".join(with_units(result.unit, *result.measurements))
        notes.append(Judging.MEASURED_AGAIN(values=values))
    notes += notes_of(result)
    return structs.replace(row, notes=tuple(notes)) if notes else row


def _doubt(row: Row, subject: Subject, finding: Finding) -> str:
    """Why the row has no verdict either way, and what would give it one."""
    past, name = subject[1], row.baseline
    if past.is_short:
        runs = counted(len(past.values), "earlier run")
        return Doubt.FEW_RUNS(runs=runs, enough=ENOUGH_RUNS, name=name)
    if row.verdict == "noisy":
        return Doubt.NOISY()
    if finding.estimate.can_narrow:
        return Doubt.SCATTER()
    if finding.spikes:
        return Doubt.SPIKES(name=name, runs=counted(finding.spikes, "run"))
    return Doubt.NOISE()
