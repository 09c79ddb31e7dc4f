"""Instruction counts of any benchmark, from hardware counters or from valgrind."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from msgspec import structs

from steadybench.formats.registry import format_named
from steadybench.machine import counters
from steadybench.model.amounts import COUNTED, INSTRUCTIONS, Amounts
from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import InputError
from steadybench.model.method_settings import FORMER_METHOD
from steadybench.model.notes.measuring import Measuring
from steadybench.model.notes.observing import Explaining
from steadybench.model.result import COUNTED_BY, Key, Result, result_of
from steadybench.runner.context import MeasureContext, Sides
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers import callgrind
from steadybench.runner.observers.observer import Observation, Subject, run_once
from steadybench.runner.observers.served_counts import ServedCounts, counts_own_thread
from steadybench.runner.oneshot.launching import Watch
from steadybench.runner.process.environment import undo_locale_coercion
from steadybench.runner.serving.case_report import CaseReport
from steadybench.runner.serving.program import ServedCase, ServingProgram
from steadybench.runner.serving.protocol import APART, COUNT

How = Literal["hardware", "valgrind"]
Launch = Callable[[Watch], object]

VALGRIND_REMEDY = "`sudo apt install valgrind` or `sudo dnf install valgrind`"
_ITERATIONS = (2, 16, 256, 4096, 65536)  # not 1, for which the header leaves out its untimed call
# Printing an answer costs some hundred instructions more or less, which so many make 0.005%.
_LEAST_COUNTED = 5e6
# A few more variables or a longer path cost the dynamic loader up to so many instructions.
_START_VARIES = 5000


def require_counter(how: How | None) -> None:
    if how == "hardware" and (problem := counters.hardware_counters_problem()):
        raise InputError(f"--count hardware: {problem}")
    if how == "valgrind" and not shutil.which("valgrind"):
        raise InputError(f"--count valgrind: valgrind is not installed; try {VALGRIND_REMEDY}")


class InstructionCounter:
    """Of a whole launch or, in a serving program, of one iteration of each case."""

    explains_time = False

    def __init__(self, how: How, context: MeasureContext) -> None:
        self._how, self._context = how, context
        self._suffix = f"instructions ({how})"
        self._cases: dict[int, list[ServedCase]] = {}  # of each side
        self._takes: dict[Key, set[str]] = {}  # the words that a case takes on all sides
        self._with_set_up: set[Key] = set()
        self._iterations: dict[Key, tuple[int, int]] = {}
        self._served, self._was_quick = ServedCounts(context), set[Key]()

    def round(
        self, sides: Sides, is_wanted: Callable[[Subject], bool], ahead: int
    ) -> Iterator[Observation]:
        subjects = defaultdict[Key, dict[int, Subject]](dict)
        for side, own in sorted(sides.items()):
            try:
                for subject in self._subjects_of(side, own):
                    subjects[subject.key][side] = subject
            except LaunchError as error:
                yield from (Observation(Subject(side, one), error=error) for one in own)
        quick = {key: own for key, own in subjects.items() if self._is_quick(key)}
        wanted = [key for key, own in quick.items() if any(map(is_wanted, own.values()))]
        for seen in self._served.round(quick, wanted):
            self._was_quick.add(seen.subject.key)
            yield from [seen] * is_wanted(seen.subject)
        others = (
            one for key, own in subjects.items() if not self._is_quick(key) for one in own.values()
        )
        for subject in filter(is_wanted, others):
            try:
                if subject.key in self._was_quick:
                    raise LaunchError(Explaining.COUNTED_UNALIKE(), "skipped")
                yield Observation(subject, self._counts(subject))
            except LaunchError as error:
                yield Observation(subject, error=error)

    def close(self) -> None:
        """No process outlives a round."""

    def keys(self, subject: Subject) -> list[Key]:
        suite, label = subject.key
        return [(suite, f"{label}, {self._suffix}")]

    def results(self, seen: Observation) -> list[Result]:
        """Label and group name the counter, since the two count differently and must not mix."""
        benchmark, suffix = seen.subject.benchmark, self._suffix
        info = structs.replace(
            benchmark.info,
            group=benchmark.info.group and f"{benchmark.info.group}, {suffix}",
            display_name=benchmark.info.display_name and f"{benchmark.info.display_name}, {suffix}",
            range_min=None,
            range_max=None,
        )
        is_moved = undo_locale_coercion() or callgrind.has_odd_variables(benchmark)
        settings = {"environment": "untouched"} if is_moved else {}
        settings |= {"counter": "callgrind"} if self._how == "valgrind" else {}
        if seen.subject.case and self._how == "valgrind":
            is_quick = self._is_quick(seen.subject.key)
            settings["counted"] = "timed calls" if is_quick else FORMER_METHOD["counted"]
        self_timed = format_named(benchmark.interpretation.format).times_itself
        own: dict[str, Any] = {
            "unit": INSTRUCTIONS,
            "lower_is_better": True,
            "info": info,
            "former_labels": (),
            "settings": settings,
            "evidence": benchmark.proof.evidence | {COUNTED_BY: self._how},
            "notes": (Measuring.SELF_TIMED(),) if self_timed else (),
        }
        if (case := seen.subject.case) and (named := case.blank().implementation):
            own["implementation"] = structs.replace(named, case=f"{named.case}, {suffix}")
        own |= seen.error.outcome if seen.error else self._value(seen)
        return [result_of(benchmark, label, **own) for _, label in self.keys(seen.subject)]

    def _value(self, seen: Observation) -> dict[str, Any]:
        count, finest = seen.amounts[COUNTED], self._context.settings.count_threshold
        if finest is None or seen.subject.benchmark.criteria.threshold is not None:
            return {"value": count}
        least = 0 if seen.subject.case else _START_VARIES / count
        return {"value": count, "threshold": max(finest, least)}

    def _is_quick(self, key: Key) -> bool:
        """Whether every side's program can tell valgrind which calls are the timed ones."""
        takes = self._takes.get(key, ())
        return self._how == "valgrind" and COUNT in takes and key not in self._served.with_helpers

    def _subjects_of(self, side: int, own: Sequence[Benchmark]) -> list[Subject]:
        # One whose unit is instructions counts for itself.
        counted = {one.key: one for one in own if one.interpretation.unit != INSTRUCTIONS}
        if not (counted and own[0].serves):
            return [Subject(side, one) for one in counted.values()]
        if side not in self._cases:
            with closing(self._context.program([*counted.values()])) as program:
                self._cases[side] = self._context.implementations.cases(program, side, asking=True)
                for case in self._cases[side]:
                    self._learn_of(case, program)
        return [Subject(side, counted[case.benchmark.key], case) for case in self._cases[side]]

    def _learn_of(self, case: ServedCase, program: ServingProgram) -> None:
        """The first side says which threads count."""
        offered, is_first = {*case.listed.takes}, case.key not in self._takes
        self._takes[case.key] = self._takes.get(case.key, offered) & offered
        if case.benchmark.launch.brief and _sets_up_for_each_call(program, case):
            self._with_set_up.add(case.key)
        if is_first and self._is_quick(case.key) and counts_own_thread(program, case):
            self._served.own_thread.add(case.key)

    def _counts(self, subject: Subject) -> Amounts:
        # Efficiency cores have counters of their own, and a thread pool's size changes a count.
        pinned, context = subject.benchmark.changed(cores="few"), self._context
        count = _by_hardware if self._how == "hardware" else _by_valgrind
        if not (case := subject.case):
            timeout = context.settings.timeout_of(pinned)
            return count(pinned, lambda watch: run_once(pinned, context.launcher, timeout, watch))

        if case.key in self._with_set_up:
            raise LaunchError("the set-up before each of its calls would be counted", "skipped")

        def counts_of(iterations: int) -> Amounts:
            def serve(watch: Watch) -> None:
                with watch as watched, closing(context.program([watched])) as program:
                    program.handle(case).ask(iterations)

            return count(pinned, serve)

        return self._of_one_iteration(subject.key, counts_of)

    def _of_one_iteration(self, key: Key, counts_of: Callable[[int], Amounts]) -> Amounts:
        """From two launches that differ only in their iterations, so that start-up cancels.

        The iterations grow until they outweigh the start-up and its scatter. Counts decide that,
        not times, so the same program always gets the same iterations.
        """
        if key in self._iterations:
            few, many = self._iterations[key]
            fewer, more = counts_of(few), counts_of(many)
        else:
            start_up = more = counts_of(_ITERATIONS[0])
            for few, many in pairwise(_ITERATIONS):
                fewer, more, self._iterations[key] = more, counts_of(many), (few, many)
                if more[COUNTED] - start_up[COUNTED] >= max(start_up[COUNTED], _LEAST_COUNTED):
                    break
        if more[COUNTED] <= fewer[COUNTED]:
            raise LaunchError("its count does not grow with its iterations", "skipped")
        added = {item: count - fewer.get(item, 0) for item, count in more.items()}
        return callgrind.per_iteration(added, many - few)


def _sets_up_for_each_call(program: ServingProgram, case: ServedCase) -> bool:
    """As another harness's benchmark may. One that fails does so again when it is counted."""
    with suppress(LaunchError):
        handle = program.handle(case)
        handle.ask(1, *handle.taken_of([APART]))
        return case.listed.once or "set-up" in (handle.end() or CaseReport()).settings
    return False


def _by_hardware(benchmark: Benchmark, launch: Launch) -> Amounts:
    counts = {}

    @contextmanager
    def watch() -> Iterator[Benchmark]:
        with counters.counting_children(counters.INSTRUCTIONS) as total:
            yield benchmark
            counts[COUNTED] = total() or 0

    launch(watch())
    if not counts[COUNTED]:
        raise LaunchError(
            "the counter was off for part of the launch: other tools hold the counters, "
            "or --cpus has efficiency cores"
        )
    return counts


def _by_valgrind(benchmark: Benchmark, launch: Launch) -> Amounts:
    with tempfile.TemporaryDirectory(prefix="steadybench-") as name:
        try:
            launch(nullcontext(callgrind.counting(benchmark, Path(name))))
        except LaunchError as error:
            raise callgrind.with_logs(error, Path(name)) from None
        counts = callgrind.counts_in(Path(name))
    if not counts[COUNTED]:
        raise LaunchError("valgrind wrote no count: the program did not exit by itself")
    return counts
