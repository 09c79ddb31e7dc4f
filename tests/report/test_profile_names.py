"""C++ names can fill a screen, so a profile's table shortens them as causes do."""

from datetime import UTC, datetime

from steadybench.model.profile import Function, Profile
from steadybench.report.diagnosis.profile import answer, function_table


def test_a_long_name_loses_its_template_arguments():
    name = f"tbb::start_for<{'Range<Splitter>, ' * 8}Body>::execute"
    function = Function(name=name, module="libtbb.so", caller=name, new=1.0)
    date = datetime(2026, 1, 1, tzinfo=UTC)
    profile = Profile(
        name="p",
        date=date,
        suite="s",
        label="l",
        unit="ns",
        per="launch",
        launches=1,
        new=2.0,
        functions=(function,),
    )
    [[shown, _, caller, *_]] = function_table(profile)[1]
    assert shown == caller == "tbb::start_for<…>::execute"
    assert answer(profile).startswith(f"{shown} costs most")
    assert profile.to_json()["functions"][0]["name"] == name
