"""Which implementations a served case has. A program lists them, or names them when it sets up."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from steadybench.model.implementation import PARAMETER
from steadybench.model.result import Key
from steadybench.runner.errors import HasImplementationsError, LaunchError
from steadybench.runner.serving.program import ServedCase, ServingProgram
from steadybench.runner.serving.protocol import APART, SPARE_SECONDS


class Implementations:
    """What a job has learnt of them, on each side."""

    def __init__(self) -> None:
        self._names: dict[tuple[int, Key], tuple[str, ...]] = {}
        self.learnt = 0  # how often a case has proved to have some

    def cases(self, program: ServingProgram, side: int, *, asking: bool) -> list[ServedCase]:
        """Those that are wanted, with each known implementation as a case of its own.

        A case that may have some is set up to find out if `asking`, or if the filter needs it.
        """
        listed = program.cases()
        keep = "".join(one.interpretation.keep or "" for one in program.benchmarks)
        needs_names = f"{PARAMETER}=" in keep or not any(one.is_selected for one in listed)
        for case in listed:
            if case.benchmark.launch.versus and (asking if case.is_selected else needs_names):
                self.ask(program, side, case)
        return list(self._selected(listed, side))

    def learn(self, side: int, case: ServedCase, names: Sequence[str]) -> None:
        self._names[side, case.key] = tuple(names)
        self.learnt += bool(names)

    def ask(self, program: ServingProgram, side: int, case: ServedCase) -> None:
        """A fault shows when the case is measured."""
        if (side, case.key) in self._names or case.listed.implementations:
            return
        self.learn(side, case, ())
        try:
            handle = program.handle(case)
            handle.server.child.thaw()
            handle.server.restart_timeout(SPARE_SECONDS)
            with suppress(HasImplementationsError):
                handle.ask(1, *handle.taken_of([APART]))
            self.learn(side, case, handle.server.implementations.get(case.listed.label, ()))
            handle.end()
        except LaunchError:
            program.close()
        if program.server and program.server.is_spent:
            program.close()

    def _selected(self, listed: Sequence[ServedCase], side: int) -> Iterator[ServedCase]:
        for case in listed:
            names = case.listed.implementations or self._names.get((side, case.key), ())
            for one in case.implemented(names) or [case]:
                if case.is_selected or one.is_selected:
                    yield one
