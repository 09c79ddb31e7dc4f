"""What stored runs add to a bisection: its ends, and what else changed between them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import structs

from steadybench.judge.setup_differences import result_differences, run_differences
from steadybench.model.bisection import Bisection
from steadybench.model.change import Event, Point
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.model.hardware import marked_name
from steadybench.model.progress import Progress
from steadybench.model.result import Key
from steadybench.model.run import Run
from steadybench.model.selection import selects
from steadybench.plan.sources import require_own_commits
from steadybench.report.output import formatting
from steadybench.store.cache import Cache
from steadybench.store.folder import Store
from steadybench.store.picking import same_commit
from steadybench.tasks.bisect.measuring import bisect
from steadybench.tasks.history.timelines import stored_event
from steadybench.tasks.measure.ab_jobs import Experiment

# An event may move hundreds of benchmarks. Its largest changes are enough to find the commit.
_MOST_FOLLOWED = 10
_MOST_CAUSES = 5


def bisect_commits(
    good: str, bad: str, job: Experiment, store: Store, progress: Progress, *, restart: bool
) -> Bisection:
    found = bisect(good, bad, job, Cache(store.root), progress, restart=restart)
    if found.outcome != "same":
        return found
    keys = {row.key for row in found.ends}
    causes = (c for ends in _stored_ends(store, found) for c in _causes(*ends, keys))
    return structs.replace(found, causes=tuple(dict.fromkeys(causes)))


def bisect_event(
    event_id: str, job: Experiment, store: Store, progress: Progress, *, restart: bool
) -> Bisection:
    event = stored_event(store, event_id, job.options.threshold)
    good, bad = event.before.commit, event.after.commit
    if not good or not bad:
        raise InputError(f"the runs of event {event.id} do not record their commits")
    if all(change.kind == "creep" for change in event.changes):
        raise InputError(
            f"event {event.id} is a slow worsening, with no one commit behind it; "
            "give GOOD and BAD to find its largest step"
        )
    before, after = (_run_at(store, event.name, point) for point in (event.before, event.after))
    job = _without_gpu_as(after, job)
    keys = _followed(event, job.request.filter)
    causes = tuple(_causes(before, after, set(keys)))
    notes = (*_doubts(event, before, after, job), *_about_references(before, after, keys))
    for note in notes:
        progress.warn(note)
    if same_commit(good, bad):
        return Bisection(outcome="same", good=good, bad=bad, causes=causes, notes=notes)
    require_own_commits(job.config, job.request, (good, bad))
    owners = {result.key: result.benchmark_key for result in after.results}
    names = sorted({name for key in keys for _, name in (key, owners.get(key, key))})
    request = structs.replace(
        job.request,
        filter=f"^(?:{'|'.join(map(re.escape, names))})$",
        preset=job.request.preset or after.selection.preset,
        suites=job.request.suites or after.selection.suites,
    )
    job = structs.replace(job, request=request)
    found = bisect(good, bad, job, Cache(store.root), progress, keys, restart=restart)
    return structs.replace(found, causes=causes, notes=(*found.notes, *notes))


def _without_gpu_as(run: Run, job: Experiment) -> Experiment:
    [variant] = job.variants
    family = variant.without_gpu or run.without_gpu
    return structs.replace(job, variants=(structs.replace(variant, without_gpu=family),))


def _run_at(store: Store, name: str, point: Point) -> Run:
    nearest_first = sorted(
        store.entries(name), key=lambda entry: abs((entry.date or point.date) - point.date)
    )
    runs = store.each(name, nearest_first)
    return next(run for run in runs if (run.id, run.date) == (point.run_id, point.date))


def _followed(event: Event, pattern: str | None) -> tuple[Key, ...]:
    changes = [change for change in event.changes if selects(pattern, change)]
    if not changes:
        raise InputError(f"no change of event {event.id} matches --filter {pattern!r}")
    regressed = [change for change in changes if change.verdict == "regressed"]
    return tuple((one.suite, one.label) for one in (regressed or changes)[:_MOST_FOLLOWED])


def _doubts(event: Event, before: Run, after: Run, job: Experiment) -> Iterator[str]:
    """Why a change that the stored runs show might not be seen here, though it is in the code."""
    if event.unconfirmed:
        yield "too few runs have shown this event to be sure of it"
    machine = marked_name(job.options.machine, job.variants[0].without_gpu)
    if machine not in after.machine.split("+"):
        yield f"the event was measured on {after.machine}, and this is {machine}"
    if unset := sorted((before.env.keys() & after.env.keys()) - job.variants[0].env.keys()):
        yield f"the event was measured with {', '.join(unset)}, which --env or --variant would set"
    if any(run.commit and run.commit.dirty for run in (before, after)):
        yield "a run of the event had uncommitted changes, which cannot be built again"


def _about_references(before: Run, after: Run, keys: Sequence[Key]) -> Iterator[str]:
    """The event is a step of the ratio to a reference, so what the machine did is not in it."""
    old, new = ({r.key: r for r in run.results if r.reference_value} for run in (before, after))
    key = next((key for key in keys if key in old and key in new), None)
    if key and old[key].reference_scale != new[key].reference_scale:
        yield "the reference's pin was moved at this event, which may be all that it shows"
    elif key and (level := old[key].reference_value) and old[key].unit == new[key].unit:
        moved = (new[key].reference_value or 0) / level - 1
        if abs(moved) > DEFAULT_THRESHOLD:
            size = f"moved {moved:+.0%}"
            if formatting.is_large(moved):
                size = f"got {formatting.in_words(moved, new[key].unit, new[key].lower_is_better)}"
            yield f"the reference also {size}; that is the machine's, and no commit's"


def _stored_ends(store: Store, found: Bisection) -> Iterator[tuple[Run, Run]]:
    """For each name that has runs of both commits, the latest of each."""
    for name in store.names():
        with suppress(InputError):
            yield store.find(f"{name}@{found.good}"), store.find(f"{name}@{found.bad}")


def _causes(before: Run, after: Run, keys: set[Key]) -> list[str]:
    """What differs between two runs besides the commit."""
    old = {result.key: result for result in before.results if result.key in keys}
    counts = Counter(
        cause
        for result in after.results
        if result.key in old
        for cause in result_differences(old[result.key], result)
    )
    facts = [
        f"{name} {value} → {after.platform[name]}"
        for name, value in before.platform.items()
        if after.platform.get(name, value) != value
    ]
    own = [cause for cause, _ in counts.most_common(_MOST_CAUSES)]
    return list(dict.fromkeys([*run_differences(before, after), *facts, *own]))
