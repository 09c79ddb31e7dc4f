"""The `in-turn` method: a case's implementations, measured against each other in one process."""

import random
from collections.abc import Sequence

from msgspec import structs

from steadybench.formats.reading import Reading
from steadybench.model.result import Key, Result
from steadybench.runner.context import MeasureContext, Round
from steadybench.runner.errors import LaunchError
from steadybench.runner.serving.answers import Slice
from steadybench.runner.serving.case_report import CaseReport, as_reported
from steadybench.runner.serving.each_case import Serving
from steadybench.runner.serving.in_turn import habits_in_turn, long_run_of, take_turns, with_level
from steadybench.runner.serving.pace import Pace
from steadybench.runner.serving.program import ServedCase, ServingProgram
from steadybench.runner.serving.protocol import APART, CHECK, SPARE_SECONDS, STAY

_SECONDS = 0.02  # for each implementation in a process; more would gain less than another process


def in_turn(serving: Serving, members: Sequence[ServedCase], context: MeasureContext) -> Round:
    """Of one side. If one of the `members` gives no value, the others start again without it."""
    [side], left = serving.cases, list(members)
    program, results, reports = serving.programs[side], list[Result](), dict[Key, CaseReport]()
    while left:
        turns = _Turns(
            program, left, context, long_run_of(context.settings.budget, serving.case_count)
        )
        try:
            measured, reports = turns.measure(side, stays=serving.goes_on)
        except LaunchError as error:
            program.close()  # it may have spoilt the device
            lost = left if turns.awake is None else [left[turns.awake]]
            results += (structs.replace(one.blank(), **error.outcome) for one in lost)
            left = [one for one in left if one not in lost]
        else:
            results, left = results + measured, []
    places = {one.key: place for place, one in enumerate(members)}
    results.sort(key=lambda result: places[result.key])
    by_result = {(key, side): report for key, report in reports.items()}
    taken = Round(members[0].benchmark, {side: results}, "lockstep", reports=by_result)
    return context.stamped(taken, serving.started)


class _Turns:
    def __init__(
        self,
        program: ServingProgram,
        members: Sequence[ServedCase],
        context: MeasureContext,
        long_run: float | None,
    ) -> None:
        self._program, self._members, self._context = program, members, context
        self._long_run = long_run
        self._checks = [CHECK] * context.settings.check
        self.awake: int | None = None  # the one that is being asked

    def ask(self, side: int, iterations: int, *words: str) -> Slice:
        handle = self._program.handle(self._members[side])
        self.awake = side
        taken = handle.ask(iterations, *handle.taken_of(words))
        self.awake = None
        return taken

    def measure(self, side: int, *, stays: bool) -> tuple[list[Result], dict[Key, CaseReport]]:
        context, members = self._context, self._members
        handle, places = self._program.handle(members[0]), range(len(members))
        server, earlier = handle.server, context.pairs[members[0].key]
        server.child.thaw()
        server.restart_timeout(SPARE_SECONDS)
        for place in places:  # each goes first in some process, and meets the inputs untouched
            self.ask((place + earlier) % len(places), 1, APART, *self._checks)
        paces = [context.paces.get(one.key, Pace(1)) for one in members]
        known = {at: pace.habits[side] for at, pace in enumerate(paces) if side in pace.habits}
        on_gpu = bool(context.gpu_use.used_by(server.child.pid))
        habits = habits_in_turn(self, known, places, self._long_run, on_gpu=on_gpu)
        for at, pace in enumerate(paces):
            context.paces[members[at].key] = pace._replace(habits={**pace.habits, side: habits[at]})
        server.restart_timeout(SPARE_SECONDS)
        levels = take_turns(self, habits, _SECONDS * len(places), random.Random(earlier))
        context.pairs[members[0].key] += 1
        context.gpu_use.look_at(side, members[0].benchmark, server.child.pid)
        whole = handle.end_all(*self._checks, *[STAY] * stays) or CaseReport()
        reports = {one.key: whole.of(one.implementation) for one in members}
        first = levels[0] if members[0].is_first else None
        results = [
            as_reported(
                with_level(one.result(Reading(value=level.value, mean=level.mean)), level, first),
                reports[one.key],
                habits[place].cold_share,
            )
            for place, (one, level) in enumerate(zip(members, levels.values(), strict=True))
        ]
        return results, reports
