"""Which implementations a served case has. A program lists them, or names them when it sets up."""

from collections.abc import Sequence
from contextlib import suppress

from steadybench.model.implementation import may_select
from steadybench.model.result import Key
from steadybench.runner.errors import HasImplementationsError, LaunchError
from steadybench.runner.serving.program import ServedCase, ServingProgram
from steadybench.runner.serving.protocol import APART, SPARE_SECONDS


class Implementations:
    """What a job has learnt of them, on each side."""

    def __init__(self) -> None:
        self._names: dict[tuple[int, Key], tuple[str, ...]] = {}
        self.learnt = 0  # how often a case has proved to have some

    def cases(
        self, program: ServingProgram, side: int, *, asking: bool, with_first: bool = False
    ) -> list[ServedCase]:
        """Those that are wanted, with each known implementation as a case of its own.

        A case that may have some is set up to find out if `asking`, or if the filter needs it.
        `with_first` adds the one that a wanted implementation is checked and judged against.
        """
        wanted = []
        for case in program.cases():
            names, keep = case.benchmark.launch.versus, case.benchmark.interpretation.keep
            is_whole = case.is_selected
            if names and (asking if is_whole else may_select(keep, case.key[1], names)):
                self.ask(program, side, case)
            known = case.listed.implementations or self._names.get((side, case.key), ())
            first, *others = case.implemented(known) or [case]
            others = [one for one in others if is_whole or one.is_selected]
            has_first = is_whole or first.is_selected or (with_first and others)
            wanted += [first, *others] if has_first else others
        return wanted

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
