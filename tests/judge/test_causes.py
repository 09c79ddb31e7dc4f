import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadybench.judge.causes import causes, causes_since, spread_causes
from steadybench.model.amounts import (
    DEVICE_TIME,
    HOST_MEMORY,
    MOST_STORED,
    Amount,
    Cause,
    Item,
    for_storing,
    gathered,
)
from steadybench.model.comparison import Row
from steadybench.model.hardware import GpuState
from steadybench.model.result import Result
from steadybench.report.comparison.causes import cause_lines


def launch(**times):
    kernels = {Item("kernel", name, "ns"): time for name, time in times.items()}
    return {DEVICE_TIME: sum(times.values()), **kernels}


def side(*launches):
    return gathered(launches)


def names(found):
    return [cause.name for cause in found]


def test_noise_of_any_size_is_seldom_a_cause():
    chance = random.Random(1)

    def noisy():
        scatters = {f"k{n}": 0.001 * 2 ** (n % 7) for n in range(21)}
        return side(
            *(
                launch(**{k: chance.gauss(1e5, 1e5 * s) for k, s in scatters.items()})
                for _ in range(4)
            )
        )

    assert sum(bool(causes(noisy(), noisy())) for _ in range(200)) <= 14


def test_the_greatest_in_time_comes_first_and_the_faster_is_told_too():
    base = side(*[launch(big=1000e3, small=10e3, quicker=100e3, gone=1.0)] * 3)
    new = side(*[launch(big=1050e3, small=20e3, quicker=80e3, added=2.0)] * 3)
    assert names(causes(base, new)) == ["big", "quicker", "small", "added", "gone"]


@given(st.dictionaries(st.text(min_size=1), st.floats(1, 1e12), max_size=5), st.integers(1, 6))
def test_equal_sides_have_no_cause(times, launches):
    amounts = side(
        *[{DEVICE_TIME: 1, **{Item("kernel", k, "ns"): v for k, v in times.items()}}] * launches
    )
    assert causes(amounts, amounts) == ()


def test_a_side_that_was_not_traced_has_no_kernel_that_is_gone():
    untraced = side({HOST_MEMORY: 2**30})
    assert causes(side(launch(k=5.0), launch(k=5.0)), untraced) == ()
    assert names(causes(side(launch(k=5.0)), side(launch()))) == ["k"]


def test_a_count_that_does_not_repeat_needs_more_than_its_scatter():
    def calls(*counts):
        return side(*({DEVICE_TIME: 1, Item("call", "poll", "calls"): count} for count in counts))

    assert causes(calls(50, 70, 60), calls(75, 55, 66)) == ()
    [exact] = causes(calls(50, 50), calls(51, 51))
    assert (exact.base, exact.new, exact.interval) == (50, 51, None)


def test_a_kernel_that_was_too_small_to_store_is_not_new():
    times = {f"k{n}": 1000.0 + n for n in range(MOST_STORED + 5)}
    base = for_storing(side(launch(**times)))
    new = for_storing(side(launch(**times | {"k0": 1100.0, "k1": 9000.0})))
    assert [(one.name, one.base, one.new) for one in causes(base, new)] == [("k1", None, 9000)]


@pytest.mark.parametrize(("reasons", "expected"), [((), ["gemm"]), (("power cap",), [])])
def test_single_launches_on_a_throttled_gpu_prove_less(reasons, expected):
    old, new = (
        Result(
            suite="s",
            label="b",
            value=1,
            amounts=side(launch(gemm=time)),
            gpu=GpuState(throttle_reasons=reasons),
        )
        for time in (1400e3, 1550e3)
    )
    assert names(causes_since([old], new, has_moved=True)) == expected


def test_a_whole_programs_causes_go_to_its_results_that_moved():
    cause = Cause("memory", "host", 1, 2, "B", None)
    verdicts = {"a": "unchanged", "b": "regressed", "c": "unchanged"}
    rows = [
        Row(baseline="", suite="s", label=k, verdict=v, causes=(cause,) * (k == "a"))
        for k, v in verdicts.items()
    ]
    results = [
        Result(
            suite="s", label=k, benchmark="p", value=1, amounts=side({HOST_MEMORY: 2})[: k == "a"]
        )
        for k in verdicts
    ]
    spread = spread_causes(rows, results)
    assert [row.causes for row in spread] == [(), (cause,), ()]
    assert "whole program" in spread[1].notes[0]


def test_many_causes_take_a_few_lines_and_crowd_out_no_other_kind():
    many = [Cause("kernel", f"k{n}", 2000, 3000, "ns", (0.4, 0.6)) for n in range(9)]
    lines = list(map(str, cause_lines([*many, Cause("call", "cudaFree", 1, 2, "calls", None)])))
    assert lines[0] == "kernel k0: 2000 ns → 3000 ns, 1.50x slower (1.40x to 1.60x)"
    assert lines[3:] == [
        "call cudaFree: 1 → 2 calls",
        "not shown: 6 of the kernels; `--format json` has more",
    ]


@pytest.mark.parametrize(
    ("old", "now", "named"),
    [
        ({"f from g": 1, "h from f (a.py)": 5}, {"f from g": 2, "h from f (a.py)": 10}, "f from g"),
        ({"f from f (a.py)": 5}, {"f from f (a.py)": 9}, "f from f (a.py)"),
    ],
)
def test_calls_that_only_follow_their_callers_are_no_cause(old, now, named):
    def counted(calls):
        own = [Amount("call", name, "calls", (count, count)) for name, count in calls.items()]
        return [*own, Amount("total", "calls", "calls", (1, 1))]

    assert [cause.name for cause in causes(counted(old), counted(now))] == [named]
