"""Instruction counts of any benchmark, from hardware counters or from valgrind."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Literal

from msgspec import structs

from steadybench.formats.registry import format_named
from steadybench.machine import counters
from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import InputError
from steadybench.model.notes.measuring import Measuring
from steadybench.model.result import Result, result_of
from steadybench.model.run import COUNTED_BY
from steadybench.runner.observers.untimed import ObservationError, ask, run_once
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.process.output_capture import TAIL_BYTES
from steadybench.runner.sampling.launch_samples import LaunchSamples
from steadybench.runner.serving.program import ServedCase, ServingProgram
from steadybench.runner.serving.protocol import ServeError
from steadybench.runner.settings import Settings

How = Literal["hardware", "valgrind"]
Launch = Callable[[Benchmark], object]

UNIT = "instr"
VALGRIND_REMEDY = "`sudo apt install valgrind` or `sudo dnf install valgrind`"
_VALGRIND_LAUNCHES = 2  # its counts repeat exactly, unless the program itself does not
_VALGRIND_OPTIONS = (
    "--tool=cachegrind --cache-sim=no --branch-sim=no --trace-children=yes --vgdb=no"
)
_SUMMARY = re.compile(rb"^summary: (\d+)", re.MULTILINE)
_ITERATIONS = (1, 16, 256, 4096, 65536)


def require_counter(how: How) -> None:
    if how == "hardware" and (problem := counters.hardware_counters_problem()):
        raise InputError(f"--count hardware: {problem}")
    if how == "valgrind" and not shutil.which("valgrind"):
        raise InputError(f"--count valgrind: valgrind is not installed; try {VALGRIND_REMEDY}")


def count_instructions(
    benchmark: Benchmark, how: How, launcher: Launcher, settings: Settings
) -> list[Result]:
    """One result for a whole launch or, of a serving program, one for an iteration of each case."""
    if benchmark.interpretation.unit == UNIT:  # it counts for itself
        return []
    counter = _Counter(benchmark, how, launcher, settings)
    if benchmark.interpretation.format != "serve":
        return [counter.result(benchmark.name, counter.whole_launch)]
    try:
        with closing(ServingProgram([benchmark], launcher, counter.timeout)) as program:
            offers = list(program.offers().values())
    except ServeError as error:
        return [counter.outcome(benchmark.name, status="failed", reason=error.fault.reason)]
    return [counter.result(offer.label, partial(counter.one_iteration, offer)) for offer in offers]


class _Counter:
    def __init__(
        self, benchmark: Benchmark, how: How, launcher: Launcher, settings: Settings
    ) -> None:
        self._benchmark, self._how, self._launcher = benchmark, how, launcher
        self.timeout = settings.timeout_of(benchmark)
        self._spread = benchmark.criteria.spread or settings.spread
        self._launches = settings.least_launches
        if how == "valgrind":
            self._launches = settings.iterations or _VALGRIND_LAUNCHES

    def result(self, label: str, counts: Callable[[], Iterable[float]]) -> Result:
        tally = LaunchSamples()
        try:
            for count in counts():
                tally.add(self.outcome(label, value=count))
        except ObservationError as error:
            return self.outcome(label, status=error.status, reason=str(error), output=error.output)
        return tally.result(settled=tally.is_settled(self._spread))

    def outcome(self, label: str, **fields: object) -> Result:
        """Label and group name the counter, since the two count differently and must not mix."""
        benchmark, suffix = self._benchmark, f"instructions ({self._how})"
        info = structs.replace(
            benchmark.info,
            group=benchmark.info.group and f"{benchmark.info.group}, {suffix}",
            display_name=benchmark.info.display_name and f"{benchmark.info.display_name}, {suffix}",
            range_min=None,
            range_max=None,
        )
        self_timed = format_named(benchmark.interpretation.format).times_itself
        own = {
            "unit": UNIT,
            "lower_is_better": True,
            "info": info,
            "former_labels": (),
            "evidence": benchmark.proof.evidence | {COUNTED_BY: self._how},
            "notes": (Measuring.SELF_TIMED(),) if self_timed else (),
        }
        return result_of(benchmark, f"{label}, {suffix}", **own | fields)

    def whole_launch(self) -> list[float]:
        launch = partial(run_once, launcher=self._launcher, timeout=self.timeout)
        return [self._count(launch) for _ in range(self._launches)]

    def one_iteration(self, offer: ServedCase) -> list[float]:
        """From two launches that differ only in their iterations, so that start-up cancels out.

        The iterations grow until they outweigh the start-up and its scatter. Counts decide that,
        not times, so the same program always gets the same iterations.
        """

        def count(iterations: int) -> int:
            return self._count(partial(self._serve, offer, iterations))

        start_up = more = count(_ITERATIONS[0])
        for few, many in pairwise(_ITERATIONS):  # noqa: B007
            fewer, more = more, count(many)
            if more >= 2 * start_up:
                break
        again = (count(many) - count(few) for _ in range(self._launches - 1))
        differences = [more - fewer, *again]
        if min(differences) <= 0:
            raise ObservationError("its count does not grow with its iterations", status="skipped")
        return [round(difference / (many - few), 2) for difference in differences]

    def _serve(self, offer: ServedCase, iterations: int, benchmark: Benchmark) -> None:
        with closing(ServingProgram([benchmark], self._launcher, self.timeout)) as program:
            ask(program, offer, iterations)

    def _count(self, launch: Launch) -> int:
        return (_by_hardware if self._how == "hardware" else _by_valgrind)(self._benchmark, launch)


def _by_hardware(benchmark: Benchmark, launch: Launch) -> int:
    with counters.counting_children(counters.INSTRUCTIONS) as total:
        launch(benchmark)
        count = total()
    if not count:
        raise ObservationError(
            "the counter was off for part of the launch: other tools hold the counters, "
            "or --cpus has efficiency cores"
        )
    return count


def _by_valgrind(benchmark: Benchmark, launch: Launch) -> int:
    with tempfile.TemporaryDirectory(prefix="steadybench-") as name:
        folder = name.replace("%", "%%")
        files = f"--cachegrind-out-file={folder}/count.%p", f"--log-file={folder}/log.%p"
        valgrind = shutil.which("valgrind") or "valgrind"
        command = (valgrind, "--command-line-only=yes", *_VALGRIND_OPTIONS.split(), *files, "--")
        try:
            launch(benchmark.changed(command=(*command, *benchmark.launch.command)))
        except ObservationError as error:
            logs = (log.read_text(errors="replace") for log in Path(name).glob("log.*"))
            output = "\n".join([error.output, *logs]).strip()[-TAIL_BYTES:]
            raise ObservationError(f"under valgrind: {error}", output, error.status) from None
        outputs = (file.read_bytes() for file in Path(name).glob("count.*"))
        count = sum(int(total) for output in outputs for total in _SUMMARY.findall(output))
    if not count:
        raise ObservationError("valgrind wrote no count: the program did not exit by itself")
    return count
