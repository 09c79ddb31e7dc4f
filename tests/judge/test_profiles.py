from datetime import UTC, datetime

import pytest

from steadybench.judge.pairs import profiles
from steadybench.judge.pairs.profiles import attribute, leader_is_clear
from steadybench.model.profile import Frame, Profile, Sampled
from steadybench.report.diagnosis.profile import answer

USUAL = {"parse": 400, "check": 300, "emit": 200, "flush": 100}


def launch(speed=1.0, module="app", **changed):
    """`main` calls each function. Stacks have a tenth of the samples."""
    own = {Frame(name, module): cost * speed for name, cost in (USUAL | changed).items()}
    return Sampled(own, {(Frame("main", module), frame): cost / 10 for frame, cost in own.items()})


def gains(found):
    return {function.name: pytest.approx(function.gain, abs=1e-3) for function in found.functions}


def test_one_side_is_ranked_by_cost_and_its_stacks_add_up():
    found = attribute([launch(0.9), launch(1.1)])
    assert {f.name: round(f.new) for f in found.functions} == USUAL
    assert [(f.name, f.caller, f.gain) for f in found.functions] == [
        (name, "main", None) for name in USUAL
    ]
    assert sum(stack.new for stack in found.stacks) == pytest.approx(found.new)
    assert not leader_is_clear(found.functions)


def test_the_function_that_gained_leads_though_its_file_has_another_name():
    found = attribute([launch(flush=150, module="app-v2")] * 5, [launch()] * 5)
    assert gains(found) == {"flush": 0.05, "parse": 0, "check": 0, "emit": 0}
    assert found.functions[0].name == "flush"
    assert leader_is_clear(found.functions)


def test_two_equal_gains_have_no_clear_leader():
    new = [launch(flush=150, emit=250)] * 5
    assert not leader_is_clear(attribute(new, [launch()] * 5, in_lockstep=True).functions)


def test_a_machine_whose_speed_wanders_is_taken_out_unless_lockstep_already_did():
    new = [launch(speed, flush=150) for speed in (0.8, 1.3, 1.0, 0.9, 1.2)]
    assert leader_is_clear(attribute(new, [launch()] * 5).functions)
    assert not leader_is_clear(attribute(new, [launch()] * 5, in_lockstep=True).functions)


def test_a_lasting_slowdown_of_everything_is_left_in():
    found = attribute([launch(1.1)] * 5, [launch()] * 5)
    assert gains(found) == {name: cost / 10_000 for name, cost in USUAL.items()}


def test_a_new_function_gains_all_of_its_cost():
    first = attribute([launch(lock=80)] * 3, [launch()] * 3).functions[0]
    assert (first.name, first.base, first.gain) == ("lock", 0, pytest.approx(0.08))


def test_rare_stacks_are_pooled_and_not_lost(monkeypatch):
    monkeypatch.setattr(profiles, "STACKS_KEPT", 2)
    found = attribute([launch()])
    costs = {found.frames[stack.frames[-1]].name: round(stack.new) for stack in found.stacks}
    assert costs == {"parse": 400, "check": 300, "[rare stacks]": 300}


def test_a_sure_gain_is_not_called_the_greatest_beside_a_greater_doubtful_one():
    new = [launch(flush=150, parse=parse) for parse in (300, 900, 500)]
    found = attribute(new, [launch()] * 3, in_lockstep=True)
    facts = {"name": "p", "suite": "s", "label": "b", "unit": "ns", "per": "launch", "launches": 3}
    profile = Profile(date=datetime.now(UTC), **facts, **found._asdict())
    assert answer(profile) == "flush slowed by 5.0% of the base's whole cost; parse may have more."
