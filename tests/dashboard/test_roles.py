"""Which names are histories, and what the others are judged against."""

from builders import result, run, steady

from steadybench.dashboard.roles import pairings, tracked_names


def baselines(*groups):
    histories = {runs[0].name: runs for runs in groups}
    found = pairings(histories, tracked_names(histories))
    return [(pairing.run.name, *pairing.baselines, pairing.guessed) for pairing in found]


def once(name, value=1, label="a", **fields):
    return [run(result(label, value), day=20, name=name, **fields)]


def test_a_history_is_judged_against_itself_and_a_recorded_baseline_is_used():
    pushes = [once("PR1", baselines=("local",))[0]] * 12
    assert baselines(steady("a", 1, days=2, name="local"), pushes) == [
        ("local", "local", False),
        *[("PR1", "local", False)] * 12,
    ]


def test_a_baseline_is_guessed_by_the_end_of_the_name_and_then_by_values():
    old, new = steady("a", 10, name="Baseline_PVC_L0"), steady("a", 20, name="Baseline_PVC_L0v2")
    assert baselines(old, new, once("PR1_PVC_L0V2", 10), once("trial", 11))[2:] == [
        ("PR1_PVC_L0V2", "Baseline_PVC_L0v2", True),
        ("trial", "Baseline_PVC_L0", True),
    ]


def test_a_run_that_shares_nothing_with_any_history_gets_no_other_baseline():
    assert baselines(steady("a", 1), once("other", label="b"))[1] == ("other", "other", False)


def test_with_little_history_the_longest_names_are_tracked():
    assert tracked_names({"main": steady("a", 1, days=3), "trial": once("trial")}) == ["main"]
