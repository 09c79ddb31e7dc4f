"""Instruction counts of any benchmark, from hardware counters or from valgrind."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from msgspec import structs

from steadybench.formats.registry import format_named
from steadybench.machine import counters
from steadybench.model.amounts import COUNTED, INSTRUCTIONS, Amounts
from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import InputError
from steadybench.model.notes.measuring import Measuring
from steadybench.model.result import COUNTED_BY, Key, Result, result_of
from steadybench.runner.context import MeasureContext, Sides
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers import callgrind
from steadybench.runner.observers.observer import Observation, Subject, run_once
from steadybench.runner.oneshot.launching import Watch
from steadybench.runner.process.environment import undo_locale_coercion
from steadybench.runner.process.output_capture import TAIL_BYTES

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
        self._subjects: dict[tuple[int, Key], list[Subject]] = {}
        self._iterations: dict[Key, tuple[int, int]] = {}

    def round(
        self, sides: Sides, is_wanted: Callable[[Subject], bool], ahead: int
    ) -> Iterator[Observation]:
        for whole in (Subject(side, one) for side, own in sides.items() for one in own):
            try:
                subjects = self._subjects_of(whole)
            except LaunchError as error:
                yield Observation(whole, error=error)
                continue
            for subject in filter(is_wanted, subjects):
                try:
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
        own |= seen.error.outcome if seen.error else self._value(seen)
        return [result_of(benchmark, label, **own) for _, label in self.keys(seen.subject)]

    def _value(self, seen: Observation) -> dict[str, Any]:
        count, finest = seen.amounts[COUNTED], self._context.settings.count_threshold
        if finest is None or seen.subject.benchmark.criteria.threshold is not None:
            return {"value": count}
        least = 0 if seen.subject.case else _START_VARIES / count
        return {"value": count, "threshold": max(finest, least)}

    def _subjects_of(self, whole: Subject) -> list[Subject]:
        benchmark = whole.benchmark
        if benchmark.interpretation.unit == INSTRUCTIONS:  # it counts for itself
            return []
        if not benchmark.serves:
            return [whole]
        if (known := (whole.side, whole.key)) not in self._subjects:
            with closing(self._context.program([benchmark])) as program:
                self._subjects[known] = [whole._replace(case=c) for c in program.cases().values()]
        return [one._replace(benchmark=benchmark) for one in self._subjects[known]]

    def _counts(self, subject: Subject) -> Amounts:
        # Efficiency cores have counters of their own, and a thread pool's size changes a count.
        pinned, context = subject.benchmark.changed(cores="few"), self._context
        count = _by_hardware if self._how == "hardware" else _by_valgrind
        if not (case := subject.case):
            timeout = context.settings.timeout_of(pinned)
            return count(pinned, lambda watch: run_once(pinned, context.launcher, timeout, watch))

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
        each = {item: round((more[item] - fewer.get(item, 0)) / (many - few), 2) for item in more}
        return {item: amount for item, amount in each.items() if amount > 0}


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
            logs = (log.read_text(errors="replace") for log in Path(name).glob("log.*"))
            output = "\n".join([error.output, *logs]).strip()[-TAIL_BYTES:]
            raise LaunchError(f"under valgrind: {error}", error.status, output=output) from None
        counts = callgrind.counts_in(Path(name))
    if not counts[COUNTED]:
        raise LaunchError("valgrind wrote no count: the program did not exit by itself")
    return counts
