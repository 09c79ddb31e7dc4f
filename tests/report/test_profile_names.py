"""How a report names a profile, and the functions in it."""

from datetime import UTC, datetime

import pytest
from builders import result, run

from steadybench.model.comparison import Comparison
from steadybench.model.profile import Function, Profile
from steadybench.report.diagnosis.profile import answer, function_table
from steadybench.report.render import render_comparison


def profile_of(name, **more):
    functions = (Function(name=name, module="libtbb.so", caller=name, new=1.0),)
    facts = {"date": datetime(2026, 1, 1, tzinfo=UTC), "unit": "ns", "per": "launch", "launches": 1}
    return Profile(name="p", suite="s", label="app", new=2.0, functions=functions, **facts, **more)


def test_a_long_name_loses_its_template_arguments():
    name = f"tbb::start_for<{'Range<Splitter>, ' * 8}Body>::execute"
    profile = profile_of(name)
    [[shown, _, caller, *_]] = function_table(profile)[1]
    assert shown == caller == "tbb::start_for<…>::execute"
    assert answer(profile).startswith(f"{shown} costs most")
    assert profile.to_json()["functions"][0]["name"] == name


@pytest.mark.parametrize("style", ["text", "markdown"])
def test_with_several_new_sides_a_profile_names_its_own(style):
    base, fast, slow = (run(result("app", 1), variant=name) for name in ("base", "fast", "slow"))
    profiles = (profile_of("f", variant="slow"),)
    found = Comparison(run=fast, base_run=base, further_runs=(slow,), rows=(), profiles=profiles)
    assert "app (slow)" in render_comparison(found, style)
