"""How a case is cut into slices, on programs and a clock that are only arithmetic."""

import random
from statistics import median
from types import SimpleNamespace

import pytest

from steadybench.runner.serving.answers import Slice
from steadybench.runner.serving.blocks import PairBudget, take_blocks, take_singles, value_of
from steadybench.runner.serving.long_run import Habits
from steadybench.runner.serving.pace import Pace, warm_up
from steadybench.runner.serving.turns import Turns


class Machine:
    """A call takes 100 us, times `slowness(calls in this turn, calls in all)`, times noise."""

    def __init__(self, slowness=lambda turn, life: 1, noise=0.0, seed=1):
        process = SimpleNamespace(server=SimpleNamespace(start_seconds=0.1))
        self.sides, self.handles = [0, 1], {0: process, 1: process}
        self.awake, self._turn, self._lives = 0, 0, [0, 0]
        self.slowness, self._noise, self._chance = slowness, noise, random.Random(seed)

    warm_slice = Turns.warm_slice

    def all_take(self, word):
        return False

    def restart_timeouts(self, *, with_spare):
        pass

    def ask(self, side, iterations, *words):
        if side != self.awake:
            self.awake, self._turn = side, 0
        times, luck = [], self._chance.lognormvariate(0, self._noise)
        for _ in range(iterations):
            times.append(1e-4 * self.slowness(self._turn, self._lives[side]) * luck)
            self._turn, self._lives[side] = self._turn + 1, self._lives[side] + 1
        return Slice(median(times), None, (), sum(times))


def test_a_steady_case_gets_whole_slices_and_no_warmup():
    pace = warm_up(Machine(), None)
    assert (pace.iterations, pace.warmup_iterations) == (8, 0)


def test_calls_that_each_turn_starts_cold_are_untimed():
    assert (
        20
        <= warm_up(Machine(lambda turn, life: 1.3 if turn < 20 else 1), None).warmup_iterations
        <= 40
    )


def test_a_process_that_only_starts_cold_needs_no_warmup():
    assert warm_up(Machine(lambda turn, life: 1 + 3 * 0.95**life), None).warmup_iterations == 0


@pytest.mark.parametrize("slowness", [1.3, 0.9])
def test_turns_grow_until_a_gentle_tail_after_each_switch_is_left_out(slowness):
    machine = Machine(lambda turn, life: 15 * (1 + (slowness - 1) * 0.85**turn), noise=0.03)
    pace = warm_up(machine, None)
    levels = [machine.warm_slice(s % 2, *pace[1::-1]).value for s in range(40)]
    assert median(levels) == pytest.approx(15e-4, rel=0.03)


def restless(cold, new=1.0, noise=0.1, seed=1):
    """Calls of 300 us, the first 24 of each turn `cold` times that. The new side's warm calls
    take `new` times as long."""
    machine = Machine(noise=noise, seed=seed)
    machine.slowness = lambda turn, life: 3 * (cold if turn < 24 else new**machine.awake)
    return machine


def paces_of(uses_gpu=bool, **machine):
    return [warm_up(restless(**machine, seed=n), None, uses_gpu=uses_gpu) for n in range(20)]


def test_a_restless_machine_keeps_brief_turns_at_the_level_of_long_ones():
    levels = []
    for pace in filter(lambda one: one.level_factor != 1, paces_of(cold=1.25)):
        taken = take_blocks(restless(1.25), pace, PairBudget(0.01, 0.1, 9))[0]
        levels += value_of(taken.slices), median(take_singles(restless(1.25), pace, 1)[0])
        assert pace.iterations < 32
    assert (len(levels) >= 20, median(levels)) == (True, pytest.approx(3e-4, rel=0.05))


@pytest.mark.parametrize("unlike", [{"noise": 0.01}, {"new": 0.6}, {"uses_gpu": lambda: True}])
def test_turns_are_long_where_that_costs_little_or_the_ratio_may_depend_on_it(unlike):
    assert {pace.level_factor for pace in paces_of(**{"cold": 1.25} | unlike)} == {1}


def test_turns_are_long_where_brief_ones_could_shrink_a_change_by_a_third():
    assert min(pace.level_factor for pace in paces_of(cold=2, noise=0.3)) > 2 / 3


def test_a_restless_machines_noise_is_no_cold_start():
    assert warm_up(Machine(noise=0.08), None).warmup_iterations == 0


@pytest.mark.parametrize(
    ("noise", "pairs", "spent", "is_enough"),
    [(0.001, 9, 0.01, True), (0.05, 9, 0.05, False), (0.05, 9, 0.11, True), (0.05, 0, 0.05, True)],
)
def test_slices_end_when_precise_or_as_dear_as_a_pair(noise, pairs, spent, is_enough):
    budget = PairBudget(least_error=0.001, overhead=0.1, pairs=pairs)
    assert budget.is_enough([noise, -noise] * 3, spent) is is_enough


def test_a_slow_start_that_was_the_machines_is_not_waited_for_again():
    pace = warm_up(Machine(lambda turn, life: 2 if life < 500 else 1), None)
    assert pace.habits[0].cold_calls == pytest.approx(500, rel=0.1)
    same = warm_up(Machine(lambda turn, life: 2.4 if life < 500 else 1.2), pace)
    steady = warm_up(Machine(lambda turn, life: 1.2), pace)
    assert (same.habits[0], steady.habits[0].cold_calls) == (pace.habits[0], 0)


def test_a_budget_shortens_the_long_run():
    def cold_calls(allowed):
        machine = Machine(lambda turn, life: 200 if life < 30 else 10)
        return warm_up(machine, None, allowed).habits[0].cold_calls

    assert (cold_calls(9) >= 29, cold_calls(0.1)) == (True, 0)


def test_a_quick_sides_stalls_do_not_set_the_calls_of_a_far_slower_one():
    quick = Habits(calls_to_stall=300_000, call_seconds=1e-7)
    assert Pace(1, habits={0: Habits(call_seconds=2e-7), 1: quick}).calls_to_stall == 300_000
    assert Pace(1, habits={0: Habits(call_seconds=1e-3), 1: quick}).calls_to_stall == 0


@pytest.mark.parametrize(("start", "gpu", "calls"), [(4, True, 32), (0.3, True, 8), (4, False, 8)])
def test_a_slow_starter_on_a_gpu_always_has_long_turns(start, gpu, calls):
    machine = Machine()
    machine.handles[0].server.start_seconds = start
    assert warm_up(machine, None, uses_gpu=lambda: gpu).iterations == calls
