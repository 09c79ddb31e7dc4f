"""The cases of serving programs one by one, with fresh processes where a case has spent them."""

import time
from collections.abc import Callable, Generator
from typing import NamedTuple

from steadybench.model.result import Key
from steadybench.runner.context import MeasureContext, Sides
from steadybench.runner.errors import LaunchError
from steadybench.runner.serving.pool import Pool, Programs
from steadybench.runner.serving.program import ServedCase


class ListingError(Exception):
    """One side's program did not get as far as its list of cases."""

    def __init__(self, side: int, error: LaunchError) -> None:
        super().__init__(error.reason)
        self.side, self.error = side, error


class Serving(NamedTuple):
    key: Key
    cases: dict[int, ServedCase]  # on each side that has it
    programs: Programs
    started: float  # by `time.perf_counter`, before any process was started for it alone
    case_count: int  # of this round


def each_case(
    sides: Sides, is_wanted: Callable[[ServedCase, int], bool], context: MeasureContext, pool: Pool
) -> Generator[Serving, None, None]:
    """All their processes have exited when it ends."""
    programs = pool.take(sides, context, pool.ahead)
    try:
        cases: dict[Key, dict[int, ServedCase]] = {}
        for side, program in programs.items():
            try:
                listed = program.cases()
            except LaunchError as error:
                raise ListingError(side, error) from None
            for key, case in listed.items():
                if is_wanted(case, side):
                    cases.setdefault(key, {})[side] = case
        for done, (key, own) in enumerate(cases.items()):
            started = time.perf_counter()
            if any(one.server and one.server.is_spent for one in programs.values()):
                pool.release(programs, context)
                programs = pool.take(sides, context, pool.ahead * len(cases) - done)
            yield Serving(key, own, programs, started, len(cases))
    finally:
        pool.release(programs, context)
