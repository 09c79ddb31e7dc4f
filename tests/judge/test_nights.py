"""A series that is steady at 10 us ± 0.5%, with a run a night, each at a commit of its own."""

import numpy as np
import pytest
from builders import result, run
from msgspec import structs

from steadybench import compare, find_changes
from steadybench.model.change import Acceptance
from steadybench.model.outcome import FailPolicy

pytestmark = pytest.mark.filterwarnings("error")

STEADY = [10] * 30


@pytest.fixture(params=range(3))
def nights(request):
    def made(levels, noise=0.005):
        values = levels * (1 + np.random.default_rng(request.param).normal(0, noise, len(levels)))
        return [run(result("a", value), day=day) for day, value in enumerate(values.tolist())]

    return made


def last(runs, **options):
    (row,) = compare(runs[:-1], runs[-1], **options).rows
    return row


def pull_request(runs, value):
    return [*runs, run(result("a", value), day=len(runs), name="PR_1")]


def first_bad(row):
    return row.open_since and int(row.open_since.commit)


def test_running_a_bad_commit_again_does_not_turn_it_green(nights):
    runs = nights([*STEADY, *[15] * 8])
    runs[31:] = [structs.replace(one, commit=runs[30].commit) for one in runs[31:]]
    for end in (31, 32, 33, 38):
        row = last(runs[:end])
        assert (row.verdict, first_bad(row)) == ("regressed", 30)
        assert row.change == pytest.approx(0.5, abs=0.03)
        assert row.interval[0] < row.change < row.interval[1]


def test_nor_does_it_where_an_older_regression_is_open(nights):
    runs = nights([*STEADY, *[11] * 15, 15, 15])
    row = last([*runs[:-1], structs.replace(runs[-1], commit=runs[-2].commit)])
    assert (row.verdict, first_bad(row)) == ("regressed", 30)
    assert (row.change, row.open_change) == pytest.approx((15 / 11 - 1, 0.5), abs=0.03)


def test_a_regression_is_open_every_night_until_it_is_back(nights):
    runs = nights([*STEADY, *[11] * 40, *[10] * 8])
    for night in (*range(30, 39), 59, 60, 61, 69):
        row = last(runs[: night + 1])
        assert first_bad(row) == 30, night
        assert row.open_change == pytest.approx(0.1, abs=0.025)
        assert (row.verdict == "regressed") == (night == 30)
    assert [first_bad(last(runs[: night + 1])) for night in (29, *range(70, 78))] == [None] * 9


@pytest.mark.parametrize("accepted_after", [1, 12])
def test_an_acceptance_closes_it_but_not_the_next(nights, accepted_after):
    runs = nights([*STEADY, *[11] * 12, 13])
    (change,) = find_changes(runs[: 30 + accepted_after]).changes
    at, sizes = change.after.date, {"a": change.change}
    word = Acceptance(name="main", at=at, benchmarks=(change.key,), note="ok", date=at, sizes=sizes)
    assert first_bad(last(runs[:-1], acceptances=[word])) is None
    assert first_bad(last(runs, acceptances=[word])) == 42


@pytest.mark.parametrize("bad_nights", [1, 2, 3, 40])
def test_a_pull_request_is_not_blamed_for_what_is_open_on_main(nights, bad_nights):
    *base, new = pull_request(nights([*STEADY, *[11] * bad_nights]), 11)
    comparison = compare(base, new)
    (row,) = comparison.rows
    assert (row.verdict, first_bad(row)) == ("unchanged", 30)
    assert "main itself has an open regression" in row.notes[-1]
    assert FailPolicy("regression,open").code(comparison) == 0


def test_half_a_fix_leaves_the_rest_open(nights):
    row = last(nights([*STEADY, *[14] * 10, *[11] * 10]))
    assert (first_bad(row), row.open_change) == (30, pytest.approx(0.1, abs=0.015))


def test_a_value_that_was_once_reverted_is_open_from_its_second_night(nights):
    runs = nights([*[10] * 20, 15, *[10] * 9, *[15] * 6])
    assert first_bad(last(runs[:22])) is None
    assert last(runs[:31]).verdict == "inconclusive"
    assert last(runs[:32]).verdict == "inconclusive"
    assert [first_bad(last(runs[:end])) for end in range(32, 37)] == [30] * 5


def test_a_fourth_lone_night_is_not_unchanged(nights):
    row = last(nights([*[10] * 6, 20, *[10] * 7, 20, *[10] * 8, 20, *[10] * 6, 19.8]))
    assert row.verdict == "inconclusive"
    assert "would settle it" in row.notes[0]


@pytest.mark.parametrize("noise", [0.02, 0.05, 0.2])
def test_a_value_far_from_its_level_is_never_unchanged_however_noisy_the_series(nights, noise):
    runs = nights(STEADY, noise)
    level = last(pull_request(runs, 10)).base
    assert last(pull_request(runs, 1.2 * level)).verdict != "unchanged"


def test_creep_is_open_before_it_reaches_eight_percent(nights):
    runs = nights([*STEADY, *(10 * 1.003**night for night in range(1, 81))])
    for night in (*range(52, 57), 70, 90, 109):
        row = last(runs[: night + 1])
        assert row.open_since, night
        assert row.open_change > 0.5 * (1.003 ** (night - 29) - 1), night


def test_creep_is_one_change_but_stairs_are_several(nights):
    slope = find_changes(nights([*STEADY, *(10 * 1.005**night for night in range(40))])).changes
    assert [change.kind for change in slope if not change.unconfirmed] == ["creep"]
    stairs = find_changes(nights([*STEADY, *[10.4] * 10, *[10.8] * 10])).changes
    assert sorted(change.after.commit for change in stairs) == ["0000030", "0000040"]


def test_a_small_step_is_blamed_on_one_night_only(nights):
    runs = nights([*STEADY, *[10.5] * 8], noise=0.007)
    assert "regressed" not in {last(runs[:end]).verdict for end in range(32, 39)}


@pytest.mark.parametrize("later", [0, 1, 2])
def test_one_spike_does_not_blind_a_short_history(nights, later):
    runs = nights([10, 10, 10, 20, 10, 10, *[10] * later])
    assert last(pull_request(runs, 12)).verdict == "regressed"


@pytest.mark.parametrize(("small", "large"), [(1, 1), (3, 1), (3, 2), (4, 1)])
def test_a_great_change_does_not_hide_in_a_small_one_just_before(nights, small, large):
    changes = find_changes(nights([*STEADY, *[10.7] * small, *[450] * large])).changes
    assert [(int(c.after.commit), c.change > 40, c.open) for c in changes] == [
        (30 + small, True, True),
        (30, False, True),
    ]


def test_a_suspect_is_a_change_from_its_first_night(nights):
    runs = nights([*STEADY, *[15] * 6])
    found = [find_changes(runs[:end]).changes for end in (31, 36)]
    assert [(c.after.commit, c.unconfirmed) for (c,) in found] == [
        ("0000030", True),
        ("0000030", False),
    ]
    assert found[0][0].event == found[1][0].event


def test_no_change_under_the_threshold_is_listed(nights):
    runs = nights([*STEADY, *[10.15] * 30], noise=0.001)
    assert not find_changes(runs).changes
    assert len(find_changes(runs, threshold=0.01).changes) == 1


def test_an_open_regression_says_how_many_steps_it_took(nights):
    runs = nights([*STEADY, *[10.5] * 20, *[500] * 5])
    assert [last(runs[:end]).open_steps for end in (20, 45, 55)] == [0, 1, 2]
    assert "in 2 steps, since the run of 2025-01-31" in last(pull_request(runs, 500)).notes[-1]
