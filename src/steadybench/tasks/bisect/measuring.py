"""The commit behind a change, found by building commits and measuring them in pairs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct, structs

from steadybench.git import commits
from steadybench.model.bisection import Bisection, Step
from steadybench.model.errors import InputError
from steadybench.model.notes.measuring import Pairing
from steadybench.model.plan import Plan, Source
from steadybench.model.progress import Progress
from steadybench.model.result import Key
from steadybench.model.secrets import masked
from steadybench.model.text import counted
from steadybench.plan.checkout_cache import Entry, making_room
from steadybench.plan.planning import plans_for
from steadybench.plan.sources import source_of
from steadybench.report.diagnosis.bisection import step_line
from steadybench.store.cache import Cache
from steadybench.tasks.bisect.search import Question, Search
from steadybench.tasks.measure.ab import measure_ab
from steadybench.tasks.measure.ab_jobs import Experiment


class _Answered(Struct, frozen=True):
    question: Question
    step: Step
    owners: tuple[tuple[Key, Key], ...] = ()  # each result, with the benchmark that gives it


_Keep = Callable[[list[_Answered]], None]


def bisect(
    good: str,
    bad: str,
    job: Experiment,
    cache: Cache,
    progress: Progress,
    only: tuple[Key, ...] = (),
    *,
    restart: bool = False,
) -> Bisection:
    """Answers are cached until the end, so that the same call resumes the search."""
    source, good, bad = _resolve_ends(job, good, bad)
    line = commits.line_between(source.git, good, bad)
    progress.say(f"{counted(len(line) - 1, 'commit')} from {good[:10]} to {bad[:10]}")
    slot = _identity(good, bad, job)
    recorded = [] if restart else cache.load(slot, "", list[_Answered]) or []
    if recorded:
        progress.say(
            f"Resuming after {counted(len(recorded), 'measurement')}; --restart starts anew."
        )
    keep = partial(cache.save, slot, "")
    search = Search(_Bench(source, job, recorded, keep, progress).answer, job.options.threshold)
    found = _into_merges(search.along(line, only), search, source.git)
    keep([])
    subjects = {commit: commits.subject_of(source.git, commit) for commit in found.suspects}
    return structs.replace(found, steps=tuple(search.steps), subjects=subjects)


def _resolve_ends(job: Experiment, good: str, bad: str) -> tuple[Source, str, str]:
    """Either end may say which source is meant."""
    (first, good_ref), (second, bad_ref) = (
        source_of(job.config, job.request, end) for end in (good, bad)
    )
    if first != second and good != good_ref and bad != bad_ref:
        raise InputError(f"{good} and {bad} are in different sources")
    source = first if good != good_ref else second
    good, bad = (commits.resolve(source.git, ref or "") for ref in (good_ref, bad_ref))
    return source, good, bad


def _into_merges(found: Bisection, search: Search, repository: Path) -> Bisection:
    """Where the culprit is a merge, look for the same change on the branch that it brought in."""
    if found.culprit is None or found.followed is None:
        return found
    verdict = found.followed.verdict
    moved = tuple(row.key for row in found.rows if row.verdict == verdict)
    before = search.steps[-1].base
    for parent in commits.parents_of(repository, found.culprit):
        fork = commits.fork_point(repository, before, parent)
        if fork is None or fork == parent:
            continue
        inner = search.along(commits.line_between(repository, fork, parent), moved)
        if inner.outcome in {"found", "ambiguous"} and any(
            r.verdict == verdict for r in inner.rows
        ):
            inner = _into_merges(inner, search, repository)
            return structs.replace(
                found,
                outcome=inner.outcome,
                suspects=inner.suspects,
                rows=inner.rows,
                notes=(*inner.notes, f"it came in with the merge {found.culprit[:10]}"),
            )
    return found


class _Bench:
    """Answers the search's questions: as `recorded` while that fits, then by measuring."""

    def __init__(
        self,
        source: Source,
        job: Experiment,
        recorded: list[_Answered],
        keep: _Keep,
        progress: Progress,
    ) -> None:
        self._source, self._job, self._recorded = source, job, recorded[::-1]
        self._keep, self._progress, self._warnings = keep, progress, _Warnings(progress)
        self._plans: dict[str, Plan] = {}
        self._answers: list[_Answered] = []
        self._owners: dict[Key, Key] = {}

    def _plan(self, commit: str) -> Plan:
        """Its checkouts may have made room for others since it was last asked for."""
        known = self._plans.get(commit)
        entries = [Entry(path.parent) for path in known.checkouts] if known else []
        if known and all(entry.is_built for entry in entries):
            for entry in entries:
                entry.use()
        else:
            config, request = self._job.config, self._job.request
            ref = f"{self._source.name}:{commit}"
            variant = structs.replace(self._job.variants[0], name=commit[:10], ref=ref)
            [self._plans[commit]] = plans_for(config, request, [variant], self._progress)
        return self._plans[commit]

    def answer(self, question: Question) -> Step:
        if self._recorded and self._recorded[-1].question == question:
            self._answers.append(self._recorded.pop())
        else:
            self._recorded.clear()
            with making_room():
                self._answers.append(self._measure(question))
            self._keep(self._answers)
        answer = self._answers[-1]
        self._owners.update(answer.owners)
        self._progress.say(step_line(answer.step))
        return answer.step

    def _measure(self, question: Question) -> _Answered:
        step = Step(purpose=question.purpose, base=question.base, commit=question.commit)
        usual = self._job.options
        options = structs.replace(
            usual,
            threshold=usual.threshold if question.threshold is None else question.threshold,
            max_pairs=usual.usual_pairs * question.effort,
        )
        try:
            base, new = (self._side(commit, question) for commit in (step.base, step.commit))
            explain = self._job.settings.explain and question.purpose == "confirm"
            settings = structs.replace(self._job.settings, explain=explain)
            comparison = measure_ab([base, new], settings, options, self._warnings)
        except InputError as error:
            if not self._answers:  # at the user's own two ends there is nothing to step over to
                raise
            return _Answered(question, structs.replace(step, problem=str(error)))
        owners = {result.key: result.benchmark_key for result in comparison.run.results}
        wanted = set(question.benchmarks)
        # A benchmark that fails as a whole gives a row under its own name, not its results'.
        wanted |= {self._owners.get(key, key) for key in wanted}
        rows = [row for row in comparison.rows if row.key in wanted or not wanted]
        return _Answered(question, structs.replace(step, rows=tuple(rows)), tuple(owners.items()))

    def _side(self, commit: str, question: Question) -> Plan:
        plan = self._plan(commit)
        chosen = plan.benchmarks
        if question.benchmarks and self._owners:
            owners = {self._owners.get(key, key) for key in question.benchmarks}
            chosen = tuple(one for one in chosen if one.key in owners)
        if question.threshold is not None:
            chosen = tuple(one.changed(threshold=None) for one in chosen)
        return structs.replace(plan, benchmarks=chosen)


class _Warnings(Progress):
    """Passes on only what is wrong, since the search says one line for each measurement."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        # A probe may well build the same program as its base.
        self._said: set[str] = {Pairing.SAME_SIDES()}

    def warn(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._progress.warn(text)


def _identity(good: str, bad: str, job: Experiment) -> str:
    """Answers hold only for the same ends, config, flags and machine."""
    config = job.config.path.read_bytes() if job.config.path else b""
    facts = (good, bad, job.request, job.variants, job.settings, job.options)
    return ascii(masked([config.decode(), *facts], inherited=False))
