"""The whole job of `run --ref A..B`: a stored run for each commit, all beside one reference."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec import structs, to_builtins

from steadybench.git.command import answer
from steadybench.git.commits import subject_of
from steadybench.model.commit_range import RangeHistory
from steadybench.model.comparison import WINDOW
from steadybench.model.errors import InputError
from steadybench.model.plan import Plan, Variant
from steadybench.model.progress import Progress
from steadybench.model.run import InRange, Run
from steadybench.model.secrets import masked
from steadybench.model.text import counted
from steadybench.plan.checkout_cache import making_room
from steadybench.plan.commit_range import CommitRange
from steadybench.plan.planning import plans_for
from steadybench.plan.reference import with_reference
from steadybench.report.output.formatting import short_hash
from steadybench.runner.builds.recipe import digest
from steadybench.runner.machine_lock import machine_lock
from steadybench.store.folder import Store
from steadybench.tasks.history.commit_range import range_history, range_runs
from steadybench.tasks.measure.measure_again import measured_while_suspect
from steadybench.tasks.measure.measured_run import measure_plan
from steadybench.tasks.measure.range_suspects import RangeSuspects
from steadybench.tasks.measure.run import Job, plan_job, say_commands


def run_range(
    job: Job, commits: CommitRange, count: int, store: Store, progress: Progress
) -> RangeHistory:
    """Measures those of a sample of `count` that the store lacks."""
    store.check_writable()
    with machine_lock(progress):
        walk = _Walk(job, commits, count, store, progress)
        try:
            walk.measure_all()
        except KeyboardInterrupt:
            progress.warn("interrupted; the same command measures the commits that are left")
            raise
    runs = [walk.runs[one] for one in commits.commits if one in walk.runs]
    return range_history(store, commits, runs, walk.problems, walk.measured, job.rules.threshold)


class _Walk:
    def __init__(
        self, job: Job, commits: CommitRange, count: int, store: Store, progress: Progress
    ) -> None:
        self._job, self._commits, self._store, self._progress = job, commits, store, progress
        self._setup = _setup_of(job)
        self._reference_plans: dict[str, Plan] = {}
        self.runs = range_runs(store, job.name, commits, self._setup)  # by commit
        self.problems: dict[str, str] = {}
        self._sample = commits.sample(count, self.runs)
        self._lacking = [one for one in self._sample if one not in self.runs]
        self.measured = 0

    def measure_all(self) -> None:
        whole, stored = len(self._commits.dates), len(self._sample) - len(self._lacking)
        self._progress.say(
            f"{counted(len(self._lacking), 'commit')} of {whole} to measure"
            + f"; {stored} stored already" * bool(stored)
        )
        if not self._lacking:
            return
        reference = self._job.reference or self._own_reference()
        needed = self._reference_plan(reference).checkouts
        for commit in self._lacking:
            if commit not in self.runs and commit not in self.problems:
                with making_room(needed):  # after each, so that a long range cannot fill the disk
                    self._try(commit, reference)
        if not self.runs:
            raise self._nothing_measured()

    def _own_reference(self) -> Variant:
        """That of the stored runs if it is in the range; else the newest commit that works.

        The newest has the most benchmarks. Measured beside itself, it shows that it can serve.
        """
        pins = (run.reference for run in sorted(self.runs.values(), key=_measured, reverse=True))
        used = (str(pin.variant.get("ref")).rpartition(":")[2] for pin in pins if pin)
        for commit in [*(one for one in used if one in self.runs), *reversed(self._sample)]:
            reference = structs.replace(self._variant_at(commit), name=short_hash(commit))
            if commit not in self.runs:
                with making_room():
                    self._try(commit, reference)
            if commit in self.runs:
                return reference
        raise self._nothing_measured()

    def _reference_plan(self, reference: Variant) -> Plan:
        try:
            return self._planned(reference)
        except InputError as error:
            raise InputError(f"the reference {reference.name} cannot be used: {error}") from None

    def _nothing_measured(self) -> InputError:
        newest = self._sample[-1]
        problem = self.problems[newest].partition("\n")[0]
        return InputError(f"no commit could be measured; at {short_hash(newest)}: {problem}")

    def _try(self, commit: str, reference: Variant) -> None:
        number = self.measured + len(self.problems) + 1
        subject = subject_of(self._commits.repository, commit)
        self._progress.say(
            f"Commit {number} of {len(self._lacking)}: {short_hash(commit)} {subject}"
        )
        try:
            run = self._measure(commit, reference)
        except InputError as error:  # nothing is stored, so the same command tries it again
            self.problems[commit] = str(error)
            self._progress.warn(f"passing over {short_hash(commit)}: {error}")
        else:
            self.runs[commit] = self._store.save(masked(run))
            self.measured += 1

    def _measure(self, commit: str, reference: Variant) -> Run:
        job = structs.replace(self._job, variant=self._variant_at(commit), reference=None)
        plan = plan_job(job, self._store, self._progress)
        history, machine = self._pin_history(reference), plan.machine_as(job.machine)
        plan = with_reference(plan, reference, job.config, self._planned, history, machine)
        say_commands(job, plan, self._progress)

        def measured(chosen: Plan, *, explain: bool = False) -> Run:
            settings = structs.replace(job.settings, explain=explain)
            return measure_plan(
                chosen, settings, self._progress, name=job.name, machine=job.machine
            )

        deadline = job.settings.budget and time.monotonic() + job.settings.budget
        run = measured(plan, explain=job.settings.explain)
        _require_a_value(run)
        date = self._commits.dates[commit]
        if job.confirm:
            earlier = [one for one in self.runs.values() if one.date < date]
            suspects = RangeSuspects(earlier, job.rules.threshold)
            run = measured_while_suspect(run, plan, suspects, measured, self._progress, deadline)
        mark = InRange(measured=datetime.now(UTC), setup=self._setup)
        return structs.replace(run, date=date, in_range=mark, baselines=job.baselines)

    def _variant_at(self, commit: str) -> Variant:
        return structs.replace(self._job.variant, ref=self._commits.prefix + commit)

    def _planned(self, reference: Variant) -> Plan:
        job, known = self._job, self._reference_plans
        key, variant = repr(reference), job.stage.overlaid(reference)
        if key not in known or not all(tree.is_dir() for tree in known[key].checkouts):
            [known[key]] = plans_for(job.config, job.request, [variant], self._progress)
        return known[key]

    def _pin_history(self, reference: Variant) -> Sequence[Run]:
        """In the order of measuring, which is the order in which the pins were tied together."""
        runs = [*self._store.runs(self._job.name, last=WINDOW), *self.runs.values()]

        def order(run: Run) -> tuple[bool, datetime]:
            return bool(run.reference and run.reference.name == reference.name), _measured(run)

        return sorted(runs, key=order)


def _measured(run: Run) -> datetime:
    return run.in_range.measured if run.in_range else run.date


def _require_a_value(run: Run) -> None:
    if any(result.status == "ok" for result in run.results):
        return
    for result in run.results:
        raise InputError(f"{result.label} {result.status}: {result.reason}")
    raise InputError(f"no result matches --filter {run.selection.filter!r}")


def _setup_of(job: Job) -> str:
    """A digest of all that says what a commit's run holds."""
    config, settings = job.config, job.settings
    asked = [job.request, structs.replace(job.variant, ref=None), job.reference]
    defined = [config.benchmarks, config.sources, config.suites, config.metrics]
    said = to_builtins(masked([*asked, *defined], inherited=False), enc_hook=str, order="sorted")
    lent = [path.read_bytes() for path in _untracked_cases(job.request.file)]
    return digest([_without_blanks(said), lent, job.machine, settings.count, settings.check])


def _without_blanks(value: object) -> object:
    """So that a release with one more setting does not measure everything anew."""
    if isinstance(value, dict):
        return {key: _without_blanks(each) for key, each in value.items() if each}
    return list(map(_without_blanks, value)) if isinstance(value, list | tuple) else value


def _untracked_cases(path: Path | None) -> list[Path]:
    """No commit has them, so an edit changes what every commit would run."""
    if path is None or answer(path if path.is_dir() else path.parent, "ls-files", "--", str(path)):
        return []
    return sorted(path.rglob("*.py")) if path.is_dir() else [path]
