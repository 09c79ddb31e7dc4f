"""`steadybench.ab`, on a scripted clock."""

import itertools
import json
import random
import time
import traceback
from types import SimpleNamespace

import numpy as np
import pytest

import steadybench
from steadybench import InputError, bench
from steadybench.bench import timing
from steadybench.model.result import Result
from steadybench.runner.serving.case_report import CaseReport, as_reported

pytestmark = pytest.mark.usefixtures("brief_long_runs")


@pytest.fixture
def taking(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(timing, "perf_counter_ns", lambda: clock.now)

    def call_of(*nanoseconds, result=1):
        times = itertools.cycle(nanoseconds)

        def call():
            clock.now += next(times)
            return result

        return call

    return call_of


def test_it_gives_a_table_and_plain_data(taking):
    calls = {"old": taking(28_000), "new": taking(10_000), "same": taking(28_000)}
    found = steadybench.ab(calls, bytes=np.int64(56_000), budget=5)
    data = json.loads(json.dumps(found.to_json(), allow_nan=False))
    assert [(row["baseline"], row["variant"], row["verdict"]) for row in data["rows"]] == [
        ("old", "new", "improved"),
        ("old", "same", "unchanged"),
    ]
    assert [one["rate"] for one in data["results"]] == pytest.approx([2.0, 5.6, 2.0])
    assert "2.80x faster" in str(found) and "2.80x faster" in found._repr_html_()


def test_a_steady_difference_within_the_margin_is_no_verdict(taking):
    calls = {"a": taking(100_000), "b": taking(101_000)}
    [row] = steadybench.ab(calls, threshold=0.005, budget=0.3).rows
    assert (row.verdict, row.change) == ("inconclusive", pytest.approx(0.01))
    assert row.interval[0] < 0 and "from its own luck" in row.notes[0]


def test_the_luck_of_one_depth_of_the_stack_is_no_change(taking):
    usual, lucky, depths = taking(20_000), taking(17_000), []

    def call():
        depths.append(sum(1 for _ in traceback.walk_stack(None)))
        return lucky() if len(depths) > 99 and depths[-1] == depths[99] else usual()

    assert steadybench.ab({"a": usual, "b": call}, budget=2).rows[0].verdict == "unchanged"


def test_a_rare_stall_is_slower_though_the_median_stays(taking):
    calls = {"a": taking(20_000), "b": taking(*[20_000] * 49, 2_000_000)}
    assert steadybench.ab(calls, budget=5).rows[0].verdict == "regressed"


def test_wrong_unfair_and_skipped_ones_drop_out(taking):
    calls = {
        "a": taking(2000),
        "wrong": taking(10, result=2),
        "lazy": lambda: (one for one in "a"),
        "absent": lambda: bench.skip("no GPU"),
        "b": taking(1000),
    }
    rows = steadybench.ab(calls, budget=5).rows
    assert [row.verdict for row in rows] == ["failed", "failed", "skipped", "improved"]
    assert rows[0].notes[0].endswith("give check=False")


def test_an_output_that_is_left_unwritten_does_not_pass_on_an_earlier_one():
    x = np.arange(1.0, 100)

    def nothing():
        return np.empty_like(x)

    x * 2
    assert (
        steadybench.ab({"a": lambda: x * 2, "b": nothing}, budget=0.05).rows[0].verdict == "failed"
    )


def test_an_answer_in_the_firsts_buffer_is_said_to_be_unchecked():
    x, out = np.arange(9.0), 2 * np.arange(9.0)
    calls = {"a": lambda: (np.add(x, x, out), 1), "b": lambda: (out[:], 1)}
    [row] = steadybench.ab(calls, budget=0.05).rows
    assert any("same buffer" in note for note in row.notes)


def test_one_that_spoils_the_input_fails_and_no_other():
    x = np.arange(-9.0, 9)
    calls = {
        "first": lambda: np.maximum(x, 0),
        "wrong": lambda: np.abs(x, out=x),
        "right": lambda: np.where(x > 0, x, 0),
    }
    assert [row.verdict == "failed" for row in steadybench.ab(calls, budget=0.05).rows] == [
        True,
        False,
    ]


def test_calls_that_use_up_their_input_all_fail():
    x = random.Random(0).sample(range(9999), 9999)
    found = steadybench.ab({"a": lambda: sorted(x), "b": x.sort}, budget=0.05)
    assert [one.status for one in found.results] == ["failed"] * 2


def test_the_callers_random_numbers_are_left_alone(taking):
    before = random.getstate(), np.random.get_state()[1].tolist()
    steadybench.ab({"a": taking(1000), "b": taking(2000)})
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


def test_a_budget_ends_slow_calls_after_one_round():
    calls = {"a": lambda: time.sleep(0.011), "b": lambda: time.sleep(0.011)}
    [row] = steadybench.ab(calls, budget=0.001).rows
    assert (row.pairs, row.verdict) == (1, "inconclusive")


def test_what_a_call_raises_passes_on_with_its_name():
    with pytest.raises(ZeroDivisionError) as caught:
        steadybench.ab({"a": int, "b": lambda: 1 / 0})
    assert caught.value.__notes__ == ["in calls['b']"]


TWO = {"a": int, "b": int}


@pytest.mark.parametrize(
    ("calls", "options", "word"),
    [
        (None, {}, "calls"),
        ([int, int], {}, "calls"),
        ({}, {}, "calls"),
        ({"a": int}, {}, "calls"),
        ({"a": int, 2: int}, {}, "name"),
        ({"a": int, "b": 0}, {}, "'b'"),
        *((TWO, {"threshold": bad}, "threshold") for bad in (-1, "2%", float("nan"))),
        *((TWO, {"budget": bad}, "budget") for bad in (0, "1s")),
        *(
            (TWO, {"bytes": bad}, "bytes")
            for bad in (-1, "8", True, float("inf"), np.ones(2), 10**400)
        ),
        (TWO, {"clock": "gpu"}, "clock"),
        (TWO, {"clock": "device"}, "needs a GPU"),
        (TWO, {"cold_l2": True}, "needs a GPU"),
        *((TWO, {"rtol": bad}, "rtol") for bad in (-1, True, "1%")),
        (TWO, {"treshold": 0.1}, "treshold"),
    ],
)
def test_a_bad_argument_is_named(calls, options, word):
    with pytest.raises(InputError, match=word):
        steadybench.ab(calls, **options)


@pytest.mark.parametrize(
    ("report", "is_told"),
    [
        (CaseReport(settings={"clock": "device"}), True),
        (CaseReport(device_time=1180), True),
        (CaseReport(device_time=700), False),  # the host may have slowed down
        (CaseReport(), False),
    ],
)
def test_a_long_run_is_told_from_a_burst_only_where_the_gpu_has_slowed(report, is_told):
    result = Result(suite="s", label="matmul", value=1200.0, unit="ns")
    notes = as_reported(result, report, cold_share=-200 / 1200).notes
    assert [note[:37] for note in notes] == ["a long run is 20% slower than a burst"] * is_told
