"""Sampled launches, whose costs are for the same amount of work on each side."""

import math
import resource
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path
from typing import NamedTuple, Protocol

from steadybench.formats.checks import with_only_cases
from steadybench.formats.registry import format_named
from steadybench.model.benchmark import Benchmark
from steadybench.model.metrics import without_metric
from steadybench.model.profile import Sampled
from steadybench.model.result import Key, Result
from steadybench.model.units import conversion
from steadybench.runner.context import MeasureContext, Sides
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers.observer import Observation, Subject, run_once
from steadybench.runner.observers.perf import Window, time_span
from steadybench.runner.serving.pace import warm_up
from steadybench.runner.serving.turns import Turns

_MOST_REPEATS = 500  # of a short program, in one launch of perf
_SAMPLERS_SECONDS = 10  # beyond a launch's timeout
# A long launch is sampled less often, so that its file stays near 70 MB.
_MOST_SAMPLES, _MOST_HERTZ = 4000, 701  # of whole stacks
# In timed slices: long enough for the request around the iterations to vanish from the profile.
_SLICE_LENGTH = 8


class StackSampler(Protocol):
    unit: str
    least_seconds: float  # of work on each side in one round

    @property
    def notes(self) -> Sequence[str]: ...

    def recording(self, benchmark: Benchmark, data: Path, hertz: int, times: int = 1) -> Benchmark:
        """The benchmark with a command that runs its own so many times, sampled into `data`."""

    def samples(self, data: Path, timeout: float, windows: Sequence[Window] = ()) -> Sampled:
        """Those in `data`. With `windows`, only those of these times."""


class _Rehearsal(NamedTuple):
    """A launch without the sampler fills the caches, shows that it works, and sets the pace."""

    seconds: float
    iterations: int = 1  # of a served case's request


class Profiler:
    def __init__(self, sampler: StackSampler, context: MeasureContext) -> None:
        self._sampler, self._context = sampler, context
        self._subjects: dict[int, list[Subject]] = {}
        self._rehearsals: dict[tuple[int, Key], _Rehearsal] = {}

    def round(
        self, sides: Sides, is_wanted: Callable[[Subject], bool], ahead: int
    ) -> Iterator[Observation]:
        """Of one benchmark. Sides that serve take turns, so that the machine's moods cancel."""
        by_key: dict[Key, list[Subject]] = {}
        for side, [benchmark] in sides.items():
            try:
                if side not in self._subjects:
                    self._subjects[side] = self._subjects_of(Subject(side, benchmark))
            except LaunchError as error:
                yield Observation(Subject(side, benchmark), error=error)
                return
            for subject in filter(is_wanted, self._subjects[side]):
                by_key.setdefault(subject.key, []).append(subject)
        for own in by_key.values():
            try:
                found = self._in_turns(own) if own[0].case else list(map(self._launch, own))
            except LaunchError as error:
                yield Observation(own[0], error=error)
            else:
                for subject, sampled in zip(own, found, strict=True):
                    yield Observation(subject, sampled.amounts(self._sampler.unit), sampled=sampled)

    def close(self) -> None:
        """No process outlives a round."""

    def _subjects_of(self, whole: Subject) -> list[Subject]:
        """A program that fills a fixed time is sampled case by case, if it can be told to."""
        benchmark, context = whole.benchmark, self._context
        if benchmark.serves:
            with closing(context.program([benchmark])) as program:
                cases = context.implementations.cases(program, whole.side, asking=True)
            return [whole._replace(case=case) for case in cases]
        with _Stopwatch() as watch:
            results = run_once(_plain(benchmark), context.launcher, self._timeout(benchmark))
        traits = format_named(benchmark.interpretation.format)
        subjects = [whole]
        if traits.times_itself and traits.lists_cases and not benchmark.interpretation.label:
            subjects = [whole._replace(label=one.label) for one in results if one.status == "ok"]
        elif traits.times_itself:
            _time_of_iteration(results)
        for one in subjects:
            self._rehearsals[one.side, one.key] = _Rehearsal(watch.seconds / len(subjects))
        return subjects

    def _launch(self, subject: Subject) -> Sampled:
        benchmark, seconds = (
            _plain(subject.benchmark),
            self._rehearsals[subject.side, subject.key][0],
        )
        if subject.label:
            benchmark = with_only_cases(benchmark, [subject.label])
        how, timeout = benchmark.interpretation, self._timeout(benchmark)
        times_itself = format_named(how.format).times_itself
        # A program may refuse, or add to, the file that its last run has left.
        is_once = times_itself or how.output
        fitting = round(self._sampler.least_seconds / seconds)
        times = 1 if is_once else min(max(fitting, 1), _MOST_REPEATS)
        # Several runs' output is not in the benchmark's format, so only the status counts.
        read = benchmark.changed(format="wall", unit=None) if times > 1 else benchmark
        with tempfile.TemporaryDirectory(prefix="steadybench-") as folder:
            data = Path(folder, "samples")
            recording = nullcontext(
                self._sampler.recording(read, data, _hertz(seconds * times), times)
            )
            results = run_once(read, self._context.launcher, timeout + _SAMPLERS_SECONDS, recording)
            if not times_itself:
                return _per(self._sampler.samples(data, timeout), times)
            # Its last run is the one that it reports, and holds none of its set-ups.
            first, last = time_span(data, self._context.launcher, timeout)
            each = _time_of_iteration(results)
            length = min((results[0].iterations or math.inf) * each, last - first)
            sampled = self._sampler.samples(data, timeout, [(last - length, last)])
            return _per(sampled, length / each)

    def _in_turns(self, subjects: Sequence[Subject]) -> list[Sampled]:
        """Only the samples from a side's own turns count, which leaves out its start-up.

        The idle side is not frozen, since perf takes a stopped child for one that has ended.
        """
        rehearsals = list(map(self._rehearsed, subjects))
        iterations, start_up = (
            min(r.iterations for r in rehearsals),
            max(r.seconds for r in rehearsals),
        )
        seconds = max(self._sampler.least_seconds, start_up)
        windows: list[list[Window]] = [[] for _ in subjects]
        with tempfile.TemporaryDirectory(prefix="steadybench-") as folder:
            files = [Path(folder, f"samples-{one.side}") for one in subjects]
            with ExitStack() as alive:
                handles = []
                for (_, benchmark, case, _), file in zip(subjects, files, strict=True):
                    assert case
                    recording = self._sampler.recording(benchmark, file, _hertz(start_up + seconds))
                    program = alive.enter_context(closing(self._context.program([recording])))
                    handles.append(program.handle(case))
                for handle in (*handles, *handles):
                    handle.ask(iterations)
                turns = list(zip(handles, windows, strict=True))
                deadline = time.monotonic() + seconds * len(subjects)
                while time.monotonic() < deadline:
                    for handle, own in (*turns, *reversed(turns)):
                        started = time.monotonic()
                        handle.ask(iterations)
                        own.append((started, time.monotonic()))
            timeout = self._timeout(subjects[-1].benchmark)
            return [
                _per(self._sampler.samples(file, timeout, own), iterations * len(own))
                for file, own in zip(files, windows, strict=True)
            ]

    def _rehearsed(self, subject: Subject) -> _Rehearsal:
        if (known := (subject.side, subject.key)) not in self._rehearsals:
            assert subject.case
            with closing(self._context.program([subject.benchmark])) as program:
                with _Stopwatch() as watch:
                    (handle := program.handle(subject.case)).ask(1)
                fitting = warm_up(Turns({0: handle}), None, is_steady=True).iterations
            iterations = fitting * (_SLICE_LENGTH if fitting > 1 else 1)
            self._rehearsals[known] = _Rehearsal(watch.seconds, iterations)
        return self._rehearsals[known]

    def _timeout(self, benchmark: Benchmark) -> float:
        return self._context.settings.timeout_of(benchmark)


class _Stopwatch:
    """The CPU time of what is launched within it, or its duration if that is longer."""

    def __enter__(self) -> "_Stopwatch":
        self.seconds, self._before = 0.0, self._clocks()
        return self

    def __exit__(self, *exception: object) -> None:
        self.seconds = max(
            now - then for now, then in zip(self._clocks(), self._before, strict=True)
        )

    def _clocks(self) -> tuple[float, float]:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.monotonic(), usage.ru_utime + usage.ru_stime


def _plain(benchmark: Benchmark) -> Benchmark:
    """With one result for each case: its time as the program printed it."""
    return benchmark.changed(metrics=(), scale=1.0)


def _time_of_iteration(results: Sequence[Result]) -> float:
    """In seconds, as a program that fills a fixed time has reported it."""
    times = [result for result in results if without_metric(result.label) == result.label]
    unit = times[0].unit.partition("/")[0] if len(times) == 1 else ""
    if (factor := conversion(unit, "s")) and times[0].value:
        return times[0].value * factor
    raise LaunchError(
        "it repeats each case for a fixed time, so only one case's time can be shared out; "
        "choose one in its command",
        "skipped",
    )


def _hertz(seconds: float) -> int:
    return min(math.ceil(_MOST_SAMPLES / seconds), _MOST_HERTZ)


def _per(sampled: Sampled, amount: float) -> Sampled:
    if not (sampled.own and sampled.stacks):
        raise LaunchError("no sample was taken: it uses too little CPU time", "skipped")
    return sampled.scaled(1 / amount)
