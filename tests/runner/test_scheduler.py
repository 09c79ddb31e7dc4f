"""The scheduler, on samplers and a clock that are only arithmetic."""

from types import SimpleNamespace

import pytest

from steadybench.runner.sampling import scheduler
from steadybench.runner.sampling.scheduler import Limits, measure


@pytest.fixture
def clock(monkeypatch):
    """It stands still but for the rounds, each of which takes a second and is logged."""
    log = []
    monkeypatch.setattr(scheduler, "time", SimpleNamespace(monotonic=lambda: float(len(log))))
    return log


class Sampler:
    """Each benchmark has one series, which can stop after the given number of launches."""

    has_spares, patience_left = False, 0

    def __init__(self, name, log, **needs):
        self.name, self.log, self.rounds, self.aheads = name, log, 0, []
        self.benchmarks = {key: SimpleNamespace(key=key, left=n) for key, n in needs.items()}

    def open_series(self, benchmark):
        return [self.benchmarks[benchmark]]

    def take_round(self, wanted, ahead):
        self.rounds += 1
        self.log.append(self.name)
        self.aheads.append(ahead)
        for series in wanted or self.benchmarks.values():
            series.left -= 1
            yield series.key


def can_stop(series):
    return series.left <= 0


def test_rounds_go_in_turn_to_what_is_undecided(clock):
    sides = [Sampler("A", clock, a=2), Sampler("B", clock, b=4), Sampler("C", clock, c=99)]
    turns = list(measure(sides, can_stop, Limits(most=5)))
    assert "".join(clock) == "ABCABCBCBCC"
    assert [key for turn in turns for key in turn.finished] == ["a", "b", "c"]
    assert [turn.sampler for turn in turns if turn.is_last] == [0, 1, 2]


def test_a_benchmark_is_finished_within_its_round_and_gets_no_more(clock):
    sampler = Sampler("A", clock, a=1, b=3)
    turns = measure([sampler], can_stop, Limits(most=9))
    assert (next(turns).finished, sampler.benchmarks["b"].left) == (["a"], 3)
    list(turns)
    assert [series.left for series in sampler.benchmarks.values()] == [0, 0]


@pytest.mark.parametrize(
    ("limits", "rounds"),
    [
        (Limits(most=3, most_if_quick=9, patience=6), 6),
        (Limits(most=3, most_if_quick=9, patience=1), 3),
        (Limits(most=3, most_if_quick=9, patience=99), 9),
        (Limits(most=9, budget=4), 4),
        (Limits(most=9, budget=2, least=5), 5),
        (Limits(most=9, budget=2, least=5, cutoff=3), 3),
        (Limits(most=2, least=5), 2),
    ],
)
def test_limits_end_what_the_stop_rule_does_not(clock, limits, rounds):
    list(measure([Sampler("A", clock, a=99)], can_stop, limits))
    assert len(clock) == rounds


def test_each_has_its_first_round_whatever_the_time(clock):
    sides = [Sampler(name, clock, a=99) for name in "ABC"]
    list(measure(sides, can_stop, Limits(most=9, budget=0, least=5, cutoff=0)))
    assert clock == ["A", "B", "C"]


def test_no_more_rounds_are_started_ahead_than_the_limits_allow(clock):
    short, long = Sampler("A", clock, a=99), Sampler("B", clock, b=99)
    list(measure([short], can_stop, Limits(most=9, least=9, cutoff=4)))
    list(measure([long], can_stop, Limits(most=6, least=5)))
    assert (short.aheads, long.aheads) == ([1, 3, 2, 1], [1, 4, 3, 2, 1, 1])
