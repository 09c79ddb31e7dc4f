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
    members: list[ServedCase]  # the implementations that take turns, if they are known
    goes_on: bool  # the next case is of the same sweep


def each_case(
    sides: Sides,
    is_wanted: Callable[[ServedCase, int], bool],
    context: MeasureContext,
    pool: Pool,
    *,
    is_timed: bool = False,
) -> Generator[Serving, None, None]:
    """All their processes have exited when it ends, but for those that the pool keeps.

    Timed launches learn of implementations as they go, and those then take their case's place.
    """
    programs, done = pool.take(sides, context, pool.ahead), set[Key]()
    known, left = -1, list[tuple[Key, dict[int, ServedCase]]]()
    try:
        while left or known != context.implementations.learnt:
            if known != context.implementations.learnt:
                cases = _wanted(programs, is_wanted, context, is_timed)
                known = context.implementations.learnt
                left = [(key, own) for key, own in cases.items() if key not in done]
                continue
            (key, own), started = left[0], time.perf_counter()
            if any(one.server and one.server.is_spent for one in programs.values()):
                pool.release(programs, context)
                programs = pool.take(sides, context, (pool.ahead - 1) * len(cases) + len(left))
            case = own[min(own)]
            takes_turns = is_timed and len(sides) == 1 and case.may_take_turns
            alike = (one for _, each in left for one in each.values() if one.shares_set_up(case))
            members = list(alike) if takes_turns and case.implementation else []
            left = left[len(members) or 1 :]
            sweeps = {one.listed.sweep for _, each in left[:1] for one in each.values()}
            goes_on = case.listed.sweep in sweeps - {""}
            yield Serving(key, own, programs, started, len(cases), members, goes_on)
            if known == context.implementations.learnt:
                done |= {key, *(one.key for one in members)}
    finally:
        pool.release(programs, context)


def _wanted(
    programs: Programs,
    is_wanted: Callable[[ServedCase, int], bool],
    context: MeasureContext,
    is_timed: bool,
) -> dict[Key, dict[int, ServedCase]]:
    cases: dict[Key, dict[int, ServedCase]] = {}
    for side, program in programs.items():
        try:
            listed = context.implementations.cases(
                program, side, asking=not is_timed, with_first=is_timed and len(programs) == 1
            )
        except LaunchError as error:
            raise ListingError(side, error) from None
        for case in listed:
            if is_wanted(case, side):
                cases.setdefault(case.key, {})[side] = case
    return cases
