"""Counts of many served cases in one process under callgrind, and of their timed calls alone."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from steadybench.model.amounts import COUNTED
from steadybench.model.benchmark import BUILTIN_SUITE
from steadybench.model.comparison import COUNT_THRESHOLD
from steadybench.model.result import Key
from steadybench.runner.context import MeasureContext
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers import callgrind
from steadybench.runner.observers.observer import Observation, Subject
from steadybench.runner.serving.program import ServedCase, ServingProgram
from steadybench.runner.serving.protocol import COUNT, OWN, SPARE_SECONDS

Case = Mapping[int, Subject]  # on each side that has it

# Requests grow until one has done enough, by what callgrind saw and not by the clock, so the same
# program always gets the same iterations. The earlier ones warm it up.
_ITERATIONS = tuple(4**power for power in range(10))
_ENOUGH_BLOCKS = 4e6  # of machine code, untimed ones included; and as many counted instructions
_LEAST_ITERATIONS, _LEAST_IF_MOSTLY_UNTIMED = 16, 256  # so that a periodic cost is met
_ENOUGH_SECONDS = 10.0  # whatever those say


class ServedCounts:
    """A case may leave its process dearer or cheaper for the next.

    The built-in cases share one when they are timed too, and always follow the same ones. A user's
    case is first counted alone, and shares a process only as long as that gives the same count.
    """

    def __init__(self, context: MeasureContext) -> None:
        self._context = context
        self._requests: dict[Key, Sequence[int]] = {}
        self._builtin: list[Key] = []
        self._alone: dict[tuple[Key, int], float] = {}  # a case's first count on a side
        self._apart: set[Key] = set()
        self.own_thread: set[Key] = set()  # cases whose other threads are not to be counted
        self.with_helpers: set[Key] = set()  # cases that may have other processes work for them

    def round(self, cases: Mapping[Key, Case], wanted: Sequence[Key]) -> Iterator[Observation]:
        """Nothing comes of a case that turns out to be `with_helpers`."""
        if wanted and wanted[0][0] == BUILTIN_SUITE:
            self._builtin += (key for key in wanted if key not in self._builtin)
            through = self._builtin[: max(map(self._builtin.index, wanted)) + 1]
            seen = self._counted({key: cases[key] for key in through if key in cases})
        else:
            seen = self._of_users({key: cases[key] for key in wanted})
        return (one for key in wanted if key not in self.with_helpers for one in seen[key])

    def _of_users(self, cases: Mapping[Key, Case]) -> dict[Key, list[Observation]]:
        known = [key for key in cases if all((key, side) in self._alone for side in cases[key])]
        sharing = [key for key in known if key not in self._apart]
        seen: dict[Key, list[Observation]] = {}
        for is_own in True, False:  # which threads count is settled for a whole process
            company = {key: cases[key] for key in sharing if (key in self.own_thread) == is_own}
            seen |= self._counted(company) if len(company) > 1 else {}
        self._apart |= {key for key, own in seen.items() if not all(map(self._repeats, own))}
        for key in (key for key in cases if key not in seen or key in self._apart):
            seen |= self._counted({key: cases[key]})
            for one in (one for one in seen[key] if not one.error):
                self._alone.setdefault((key, one.subject.side), one.amounts[COUNTED])
        return seen

    def _repeats(self, seen: Observation) -> bool:
        first = self._alone[seen.subject.key, seen.subject.side]
        return abs(seen.amounts.get(COUNTED, 0.0) / first - 1) < COUNT_THRESHOLD / 4

    def _counted(self, cases: Mapping[Key, Case]) -> dict[Key, list[Observation]]:
        """The sides run at once, since load does not move a count."""
        is_own = not self.own_thread.isdisjoint(cases)
        with ExitStack() as stack:
            firsts = {side: one for case in cases.values() for side, one in case.items()}
            sides = {
                side: stack.enter_context(closing(_CountedProgram(one, self._context, is_own)))
                for side, one in firsts.items()
            }
            return {key: self._of_case(key, case, sides) for key, case in cases.items()}

    def _of_case(
        self, key: Key, case: Case, sides: Mapping[int, "_CountedProgram"]
    ) -> list[Observation]:
        seen, made = {side: Observation(one) for side, one in case.items()}, []
        for iterations in self._requests.get(key, _ITERATIONS):
            asked = {side: sides[side] for side in case if not seen[side].error}
            for side, program in asked.items():
                program.request(case[side], iterations)
            seen |= {side: one.counts(case[side], iterations) for side, one in asked.items()}
            made.append(iterations)
            if key not in self.own_thread and any(one.has_helpers for one in asked.values()):
                self.with_helpers.add(key)
            had_enough = key not in self._requests and any(p.had_enough for p in asked.values())
            if had_enough or key in self.with_helpers or all(one.error for one in seen.values()):
                break
        self._requests.setdefault(key, made)
        return list(seen.values())


def counts_own_thread(program: ServingProgram, case: ServedCase) -> bool:
    """Asked outside valgrind. The others may be doing what such a case leaves out of its time."""
    if case.benchmark.suite == BUILTIN_SUITE:
        return True
    with suppress(LaunchError):
        handle = program.handle(case)
        handle.server.restart_timeout(SPARE_SECONDS)
        return bool(handle.ask(1, COUNT).value)
    return False


class _CountedProgram:
    def __init__(self, subject: Subject, context: MeasureContext, own_thread: bool) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="steadybench-")
        self._folder = Path(self._scratch.name)
        benchmark = subject.benchmark.changed(cores="few")  # a thread pool's size changes a count
        counted = callgrind.on_request(benchmark, self._folder, all_threads=not own_thread)
        self._words = [COUNT, *[OWN] * own_thread]
        self._program: ServingProgram = context.program([counted])
        self._error: LaunchError | None = None
        self._ended = set[str]()  # processes, before the case began
        self.had_enough = self.has_helpers = False  # by its latest request
        self._program.start()

    def request(self, subject: Subject, iterations: int) -> None:
        assert subject.case
        try:
            handle, self._error = self._program.handle(subject.case), None
        except LaunchError as error:
            self._error = error
            return
        if iterations == _ITERATIONS[0]:
            self._ended = callgrind.processes_in(self._folder, ended=True)
        handle.server.restart_timeout(SPARE_SECONDS)
        handle.request(iterations, *handle.taken_of(self._words))

    def counts(self, subject: Subject, iterations: int) -> Observation:
        try:
            if self._error or not (self._program.server and subject.case):
                raise self._error or LaunchError("it did not start")
            seconds = self._program.server.reply(subject.case.listed).seconds
            dump = callgrind.take_dump(self._folder)
        except LaunchError as error:
            self.had_enough = self.has_helpers = False
            return Observation(subject, error=callgrind.with_logs(error, self._folder))
        self.had_enough = _is_enough(dump, iterations) or seconds >= _ENOUGH_SECONDS
        self.has_helpers = bool(callgrind.processes_in(self._folder) - self._ended - {dump.process})
        return Observation(subject, callgrind.per_iteration(dump.counts, iterations))

    def close(self) -> None:
        if (server := self._program.server) and server.is_alive:
            server.child.finish()  # its tear-down would be slow, and tell nothing
        self._scratch.cleanup()


def _is_enough(dump: callgrind.Dump, iterations: int) -> bool:
    has_counted = dump.counts[COUNTED] >= _ENOUGH_BLOCKS
    least = _LEAST_ITERATIONS if has_counted else _LEAST_IF_MOSTLY_UNTIMED
    return dump.blocks >= _ENOUGH_BLOCKS and iterations >= least
