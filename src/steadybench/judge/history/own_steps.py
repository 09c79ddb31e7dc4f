"""Steps at a run's own commit: a rerun is set against the level before, and one may be accepted."""

from collections.abc import Sequence

from msgspec import structs

from steadybench.judge.changes.compact_history import page_of
from steadybench.judge.changes.find import changes_in, fit_in
from steadybench.judge.changes.unconfirmed import Focus
from steadybench.judge.history.baseline import MatchPolicy
from steadybench.judge.history.open_regressions import BySeries, begins_at
from steadybench.judge.history.window import Window
from steadybench.model.change import Acceptance, Changes, Point
from steadybench.model.comparison import Row
from steadybench.model.notes.judging import Judging
from steadybench.model.result import Result
from steadybench.model.run import Run


class OwnSteps:
    """The steps for the worse that began at a run's own commit, found in its window alone."""

    def __init__(
        self,
        window: Window,
        new: Run,
        threshold: float,
        policy: MatchPolicy,
        acceptances: Sequence[Acceptance],
    ) -> None:
        self._new, runs = new, [run for run in window.runs if run.name == new.name]
        own = {id(r) for r in runs if r.commit and new.commit and r.commit.hash == new.commit.hash}
        # A rerun's step may also be accepted by what was said of an earlier run.
        dates = {new.date, *(run.date for run in runs if own)}
        if runs and any(one.at in dates or (own and one.until) for one in acceptances):
            own.add(id(new))
        changes = Changes()
        if own:
            pages = [page for page in window.pages() if page.run.name == new.name]
            keys = window.keys_with(new) if len(runs) == len(window.runs) else None
            fit, focus = fit_in([*pages, page_of(new)], keys=keys), Focus(own, window.spells_of)
            changes = changes_in(fit, threshold, acceptances, policy, focus=focus)
        steps = (c for c in changes.changes if c.kind == "step" and c.verdict == "regressed")
        self._steps = BySeries(steps, new, policy)

    def repeated(self, result: Result) -> Point | None:
        """Where an open step began, if this run measures its commit again.

        The run is then set against the level before it, so that a second try clears nothing.
        """
        if (commit := self._new.commit) is None or not self._steps:
            return None
        for step in self._steps.of(result.key, result):
            is_to_blame = step.before.commit != commit.hash or commit.dirty
            is_own = step.after.commit == commit.hash and is_to_blame
            if is_own and step.open and not begins_at(step, self._new):
                return step.after
        return None

    def with_acceptance(self, row: Row, result: Result) -> Row:
        for step in self._steps.of(result.key, result) if row.verdict == "regressed" else ():
            if step.accepted is not None and begins_at(step, self._new):
                note = Judging.ACCEPTED(note=step.accepted)
                row = structs.replace(row, accepted=True, notes=(note, *row.notes))
        return row
