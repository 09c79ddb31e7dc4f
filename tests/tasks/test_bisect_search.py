"""The search alone, with answers from a table of each commit's level."""

from hypothesis import given
from hypothesis import strategies as st

from steadybench.model.bisection import Step
from steadybench.model.comparison import Row
from steadybench.tasks.bisect.search import Search


def search(levels, lies=None, lower_is_better=True):
    """A level of None does not build. `lies` gives the change reported at some steps, by number."""

    def ask(question):
        step = {"purpose": question.purpose, "base": question.base, "commit": question.commit}
        base, new = levels[int(question.base)], levels[int(question.commit)]
        if new is None:
            return Step(**step, problem="does not build")
        change = (lies or {}).get(len(engine.steps), new / base - 1)
        verdict = "regressed" if (change > 0) == lower_is_better else "improved"
        if abs(change) < (question.threshold or 0.02):
            verdict = "unchanged"
        row = Row(baseline="base", suite="s", label="a", verdict=verdict, change=change, pairs=3)
        return Step(**step, rows=(row,))

    engine = Search(ask, 0.02)
    return engine.along([str(index) for index in range(len(levels))]), engine.steps


def stepped(at, size=1.05, broken=(), count=64):
    return [None if i in broken else size if i >= at else 1.0 for i in range(count)]


@given(st.integers(1, 63), st.sets(st.integers(1, 62), max_size=20))
def test_it_names_the_culprit_or_exactly_the_commits_that_hide_it(at, broken):
    found, _ = search(stepped(at, broken=broken))
    first, last = at, at
    while first - 1 in broken:
        first -= 1
    while last in broken:
        last += 1
    assert found.suspects == tuple(map(str, range(first, last + 1)))
    assert found.culprit == (str(at) if first == last else None)


def test_64_commits_take_six_probes_and_one_confirmation():
    found, steps = search(stepped(41))
    assert [step.purpose for step in steps] == ["ends", *["probe"] * 6, "confirm"]
    assert (found.culprit, steps[-1].base, steps[-1].commit) == ("41", "40", "41")


@given(st.integers(1, 63), st.integers(1, 7))
def test_one_wrong_answer_at_any_step_is_found_out(at, number):
    _, honest = search(stepped(at))
    number = min(number, len(honest) - 1)
    lie = 0.0 if honest[number].rows[0].change else 0.05
    assert search(stepped(at), {number: lie})[0].culprit == str(at)


def test_ends_that_do_not_differ_end_the_search():
    found, steps = search([1.0] * 64)
    assert (found.outcome, found.culprit, len(steps)) == ("same", None, 1)


def test_a_false_alarm_at_the_ends_blames_nobody():
    found, _ = search([1.0] * 64, {0: 0.05})
    assert (found.outcome, found.culprit) == ("unconfirmed", None)


def test_a_slow_drift_blames_nobody():
    assert search([1 + index / 1000 for index in range(64)])[0].outcome == "unconfirmed"


def test_falling_rates_and_improvements_are_followed_too():
    assert search(stepped(9, size=0.5), lower_is_better=False)[0].culprit == "9"
    found, _ = search(stepped(9, size=0.5))
    assert (found.culprit, found.followed.verdict) == ("9", "improved")
