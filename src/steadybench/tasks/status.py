"""What is new and what is open in each nightly history."""

from collections.abc import Sequence

from steadybench.judge.wording import notes_of, row_for
from steadybench.model.comparison import DEFAULT_THRESHOLD, Comparison
from steadybench.model.ranking import largest_first, open_ones, size_of
from steadybench.model.run import Run
from steadybench.model.status import Night, Standing, Status
from steadybench.store.baseline import baseline_for
from steadybench.store.folder import Store
from steadybench.store.nightly import nightly_names
from steadybench.tasks.compare import Rules, compare_with


def stored_status(
    store: Store, names: Sequence[str] = (), *, threshold: float = DEFAULT_THRESHOLD
) -> Status:
    """Of the given names, or else of every nightly one."""
    for name in names:
        store.require(name)
    chosen = list(dict.fromkeys(names)) or nightly_names(store)
    standings = filter(None, (_standing(store, name, threshold) for name in chosen))
    others = 0 if names else len(store.names()) - len(chosen)
    return Status(standings=tuple(sorted(standings, key=_rank)), other_names=others)


def _standing(store: Store, name: str, threshold: float) -> Standing | None:
    if not (latest := store.runs(name, last=1)):
        return None
    baseline = baseline_for(store, name, latest[0])
    comparison = compare_with([baseline], latest[0], Rules(threshold))
    return standing_of(comparison, baseline.runs[-1] if baseline.runs else None)


def standing_of(comparison: Comparison, before: Run | None) -> Standing:
    run, rows = comparison.run, comparison.rows
    earlier = [r for r in open_ones(rows) if r.open_since and r.open_since.date != run.date]
    known = {row.key for row in earlier}
    failed = [
        row_for(result, run.name, "failed", notes=notes_of(result))
        for result in run.results
        if result.status == "failed"
    ]
    return Standing(
        name=run.name,
        last=Night.of(run),
        before=Night.of(before) if before else None,
        measured=sum(result.status == "ok" for result in run.results),
        judged=sum(
            row.verdict in ("regressed", "improved", "inconclusive", "unchanged") for row in rows
        ),
        inconclusive=sum(row.verdict == "inconclusive" for row in rows),
        regressed=tuple(r for r in largest_first(rows, "regressed") if r.key not in known),
        improved=tuple(largest_first(rows, "improved")),
        broken=(*failed, *(row for row in rows if row.verdict == "missing")),
        open=tuple(earlier),
        notes=comparison.notes,
    )


def _rank(standing: Standing) -> tuple[float, bool, float]:
    new = max((size_of(row.change) for row in standing.regressed), default=0)
    old = max((size_of(row.open_change) for row in standing.open), default=0)
    return -new, bool(standing.measured and not standing.broken), -old
