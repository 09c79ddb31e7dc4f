"""The bot gives the same account of a history as the other commands."""

from datetime import UTC, datetime, timedelta

import pytest
from builders import result, run
from github_actions import BRANCH
from report_scenes import Page

from steadybench.store.branch import publish
from steadybench.store.folder import Store

BASELINE = "Baseline_PVC"
CONFIG = """
[[benchmark]]
name = "submit"
command = ["sh", "./submit.sh"]
format = "regex"
pattern = 'time: (\\S+) (\\S+)'
"""


@pytest.fixture
def hub(empty_hub):
    empty_hub.init("--runner", "PVC", "--pages", "never")
    return empty_hub


def taking(time):
    return {"steadybench.toml": CONFIG, "submit.sh": f'echo "time: {time} us"'}


def earlier_nights(hub, values):
    store, now = Store(hub.root / "earlier"), datetime.now(UTC)
    for day, value in enumerate(values):
        measured = result("submit", value * (1 + day % 3 / 1000), suite="config")
        store.save(run(measured, name=BASELINE, day=day, date=now - timedelta(len(values) - day)))
    publish(store, str(hub.bare), BRANCH)


def status(hub):
    return hub.api.statuses[-1]["state"], hub.api.statuses[-1]["description"]


def test_the_first_night_says_first_that_it_judged_nothing(hub):
    hub.commit(taking(10))
    assert hub.nightly()["measure"] == "success"
    state, text = status(hub)
    assert (state, text.startswith("Nothing was judged")) == ("success", True)


def test_a_night_that_measured_nothing_is_red(hub):
    skipping = '[[benchmark]]\nname = "a"\nformat = "serve"\ncommand = ["sh", "./a.sh"]'
    script = """echo '[{"label": "a", "unit": "us"}]'
    while read _; do echo '{"skip": "no device"}'; done"""
    hub.commit({"steadybench.toml": skipping, "a.sh": script})
    assert hub.nightly()["measure"] == "failure"
    state, text = status(hub)
    assert (state, text.startswith("Nothing was measured")) == ("failure", True)


def test_an_old_regression_keeps_the_nights_red_and_no_pull_request(hub, cli):
    earlier_nights(hub, [10] * 12 + [11] * 35)
    hub.commit(taking(11))
    assert hub.nightly()["measure"] == "failure"
    state, text = status(hub)
    assert (state, "1 open regression" in text) == ("failure", True)
    remote = ("--remote", hub.bare, "--branch", BRANCH)
    [event] = cli("changes", BASELINE, *remote, "--format", "json").json["events"]
    assert event["id"] in hub.summary

    hub.pull(7, {"notes": "harmless"})
    assert hub.comment(7, "/benchmark --compare baseline")["measure"] == "success"
    assert status(hub)[0] == "success"
    assert f"already open on {BASELINE}" in Page(hub.api.bot_comments()[0]).text

    cli("changes", BASELINE, *remote, "--accept", event["id"], "--note", "a safety check")
    cli("publish", *remote)
    assert hub.nightly()["measure"] == "success", hub.log


def test_a_suspect_is_filed_only_once_later_nights_have_confirmed_it(hub):
    earlier_nights(hub, [10] * 12)
    for night in range(3):
        hub.commit(taking(15))
        hub.nightly()
        assert status(hub)[0] == "failure"
        assert night or not hub.api.issues
    assert [issue["title"][:-8] for issue in hub.api.issues] == [
        f"Regression in {BASELINE}: submit "
    ]


def test_a_creep_is_filed_once_though_it_began_long_ago(hub):
    creeping = [10] * 12 + [10 * 1.003**night for night in range(40)]
    earlier_nights(hub, creeping)
    for night in (40, 41):
        hub.commit(taking(round(10 * 1.003**night, 3)))
        hub.nightly()
    assert (status(hub)[0], len(hub.api.issues)) == ("failure", 1)


# The work is in the commit; the machine's speed is not.
WITH_REFERENCE = """
[source.runtime]
git = "."

[[benchmark]]
name = "submit"
command = ["sh", "{runtime}/submit.sh"]
format = "regex"
pattern = 'time: (\\S+) (\\S+)'

[variant.pinned]
ref = "COMMIT"
"""


@pytest.fixture
def pinned(empty_hub):
    """Gives a function that commits so much work, and sets the machine's slowness."""
    machine = empty_hub.root / "machine"

    def change(work, slowness):
        machine.write_text(str(slowness))
        factors = f"{work} * $(cat {machine}) * 1$SYCL_UR_USE_LEVEL_ZERO_V2 * ${{UR_TIMES:-1}}"
        return empty_hub.commit({"submit.sh": f'echo "time: $(( {factors} )) ns"'})

    config = WITH_REFERENCE.replace("COMMIT", change(100, 100))
    empty_hub.commit({"steadybench.toml": config})
    return change


def test_beside_a_reference_only_the_code_turns_a_night_red(empty_hub, pinned):
    hub = empty_hub
    hub.init("--runner", "PVC", "--pages", "never", "--reference", "pinned")
    for slowness in (100, 150, 150, 150):
        pinned(100, slowness)
        assert hub.nightly()["measure"] == "success", hub.log
    assert (status(hub)[0], hub.api.issues) == ("success", [])
    pinned(130, 100)
    assert (hub.nightly()["measure"], status(hub)[0]) == ("failure", "failure")
    assert "+30.0%" in hub.summary


def test_the_configs_reference_gets_the_target_and_not_a_comments_variables(empty_hub, pinned, cli):
    hub = empty_hub
    flags = ("--target", "level_zero_v2:gpu", "--measure-flags", "--max-pairs 6")
    hub.init("--runner", "PVC", "--pages", "never", *flags)
    config = (hub.checkout / "steadybench.toml").read_text()
    hub.commit({"steadybench.toml": f'reference = "pinned"\n{config}'})
    hub.pull(7, {})
    hub.comment(7, "/benchmark --env UR_TIMES=2 --save twice")
    remote = ("--remote", hub.bare, "--branch", BRANCH, "--format", "json")
    [result] = cli("show", "PR_7_twice_PVC_L0v2", *remote).json["results"]
    assert (result["value"], result["reference_value"]) == pytest.approx((220_000, 110_000))


def test_a_night_that_cannot_be_compared_with_the_earlier_ones_is_not_green(hub, monkeypatch):
    hub.commit(taking(10))
    hub.nightly()
    monkeypatch.setenv("RUNNER_NAME", "renamed")
    assert (hub.nightly()["measure"], status(hub)[0]) == ("failure", "error")
    assert (hub.nightly()["measure"], status(hub)[0]) == ("success", "success")
