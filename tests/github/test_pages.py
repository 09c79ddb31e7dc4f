"""The dashboard's way to Pages."""

import pytest

from steadybench.github import pages


@pytest.fixture
def hub(hub):
    del hub.before["dashboard"]
    hub.pull(7, {})
    return hub


def shows(hub, name):
    return any(name in file.read_text() for file in hub.site.rglob("*.js"))


def test_two_runs_at_one_commit_both_reach_the_site_and_a_rerun_succeeds(hub):
    hub.dispatch("manual", save_name="first")
    assert hub.comment(7, "/benchmark")["dashboard"] == "success", hub.log
    assert (shows(hub, "first_PVC"), shows(hub, "PR_7_PVC")) == (True, True)
    assert set(hub.rerun("measure", "report", "dashboard").values()) == {"success"}, hub.log


def test_a_manual_run_on_another_branch_is_stored_and_leaves_deploying_to_the_next(hub):
    ended = hub.dispatch("manual", "pr7")
    assert (ended["report"], ended["dashboard"]) == ("success", "skipped")
    assert "after the default branch's next run" in hub.summary
    assert [path.split("/")[1] for path in hub.stored()] == ["pr7_PVC"]


@pytest.mark.parametrize(
    ("private", "site", "flags", "refusal"),
    [
        (True, {}, [], "its Pages site is public"),
        (True, {"public": False}, [], None),
        (True, {}, ["--pages", "always"], None),
        (False, {"build_type": "legacy"}, [], "the source GitHub Actions"),
        (False, None, [], "the source GitHub Actions"),
    ],
)
def test_it_is_deployed_only_where_it_may_be(hub, api, private, site, flags, refusal):
    api.facts["private"], api.pages = private, None if site is None else api.pages | site
    if flags:
        hub.init("--runner", "PVC", *flags, "--force")
        hub.commit({})
    hub.before["dashboard"] = lambda: "success"
    ended = hub.dispatch("manual")
    assert (ended["report"], ended["dashboard"]) == ("success", "skipped" if refusal else "success")
    assert (refusal or "") in hub.log
    assert (api.site_address in hub.summary) == (refusal is None)


def test_a_deployment_is_waited_for_and_its_failure_fails_the_job(hub, api, monkeypatch):
    monkeypatch.setattr(pages.time, "sleep", lambda seconds: None)
    api.deployment_states = ["syncing_files", "deployment_attempt_error", "deployment_lost"]
    assert hub.dispatch("manual")["dashboard"] == "failure"
    assert "did not deploy the dashboard: deployment_lost" in hub.log


def test_enterprise_server_gets_each_runners_results_through_its_older_actions(hub):
    hub.is_enterprise_server = True
    hub.init("--runner", "PVC", "--runner", "BMG", "--enterprise-server", "--force")
    hub.commit({})
    assert hub.nightly() == dict.fromkeys(["authorize", "measure", "report"], "success"), hub.log
    assert sorted(path.split("/")[1] for path in hub.stored()) == ["Baseline_BMG", "Baseline_PVC"]


@pytest.mark.parametrize(
    ("front_page", "refusal"),
    [
        ((200, b"<h1>The project's manual</h1>"), "another site is at"),
        ((404, b"<h1>File not found</h1>"), "another site is at"),
        ((503, b""), "cannot tell whose site"),
        ((0, b""), "cannot tell whose site"),
    ],
)
def test_a_site_that_is_not_ours_is_left_alone(hub, api, front_page, refusal):
    api.front_page = front_page
    ended = hub.dispatch("manual")
    assert (ended["report"], ended["dashboard"], api.served) == ("success", "skipped", None)
    assert refusal in hub.log
    assert api.site_address not in hub.summary


def test_another_site_is_replaced_when_asked(hub, api):
    api.front_page = 200, b"<h1>The project's manual</h1>"
    hub.init("--runner", "PVC", "--pages", "always", "--force")
    hub.commit({})
    assert hub.dispatch("manual", save_name="mine")["dashboard"] == "success"
    assert shows(hub, "mine_PVC")
