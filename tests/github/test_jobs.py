"""The ways in which a job is measured, ends and is followed up."""

from datetime import UTC, datetime, timedelta

import pytest
from builders import result, run
from github_actions import BRANCH, git
from report_scenes import Page
from repositories import commit, repository

from steadybench.model.errors import InputError
from steadybench.store.branch import publish
from steadybench.store.folder import Store
from steadybench.tasks.bot import report as bot_report

SLOWER = {"submit.sh": 'echo "time: 20 us"'}
NO_SOURCE = """
[[benchmark]]
name = "submit"
command = ["sh", "./submit.sh"]
format = "regex"
pattern = 'time: (\\S+) (\\S+)'
"""
UNUSED_SOURCE = f'[source.runtime]\ngit = "."\n{NO_SOURCE}'


def answer(hub):
    [comment] = hub.api.bot_comments()
    return hub.api.statuses[-1]["state"], Page(comment).text


def names(hub):
    return sorted({path.rpartition("/")[0] for path in hub.stored()})


def test_what_the_base_branch_gained_meanwhile_is_not_put_down_to_the_pull_request(hub):
    hub.pull(7, {"notes": "harmless"})
    hub.api.pulls[7]["base"]["sha"] = hub.commit({"submit.sh": 'echo "time: 5 us"'})
    assert set(hub.comment(7, "/benchmark").values()) == {"success"}, hub.log
    state, text = answer(hub)
    assert (state, "No change against base" in text) == ("success", True)


def test_a_config_with_no_source_is_measured_at_both_commits(hub):
    hub.commit({"steadybench.toml": NO_SOURCE})
    hub.pull(7, SLOWER)
    hub.comment(7, "/benchmark --base-env UR_TIME=5")
    assert Page(hub.api.bot_comments()[0]).rows[1][:3] == ["submit", "5 us", "20 us"]
    assert (answer(hub)[0], names(hub)) == ("failure", ["ab/PR_7_PVC"])


def test_each_side_gets_its_own_variables(hub):
    hub.pull(7, {})
    hub.comment(7, "/benchmark --env UR_TIME=3 --base-env UR_TIME=6")
    assert Page(hub.api.bot_comments()[0]).rows[1][:4] == ["submit", "6 us", "3 us", "2.00x faster"]


@pytest.mark.parametrize("built", [True, False], ids=["built", "in place"])
def test_submodules_are_there(hub, built):
    library = repository("library")
    commit(library, **{"time.sh": 'echo "time: 7 us"'})
    git(hub.checkout, "submodule", "add", library, "library")
    config = {} if built else {"steadybench.toml": NO_SOURCE}
    hub.commit({"submit.sh": 'sh "$(dirname "$0")/library/time.sh"'} | config)
    assert hub.dispatch("manual", upload_results=False)["measure"] == "success", hub.log
    assert "7 us" in hub.summary


def test_each_runner_has_its_own_comment(hub):
    hub.pull(7, {})
    hub.comment(7, "/benchmark --runner pvc --runner BMG")
    assert names(hub) == ["ab/PR_7_BMG", "ab/PR_7_PVC"]
    assert ["PR_7_BMG" in comment for comment in hub.api.bot_comments()] == [False, True]


def test_upstreams_command_measures_the_level_zero_target(hub):
    targets = ("--target", "opencl:gpu", "--target", "level_zero_v2:gpu")
    hub.init("--runner", "PVC", *targets, "--force")
    hub.commit({"submit.sh": 'echo "time: 1$SYCL_UR_USE_LEVEL_ZERO_V2 us"'})
    hub.pull(7, {})
    hub.comment(7, "/benchmarks-level-zero")
    assert names(hub) == ["ab/PR_7_PVC_L0v2"]
    assert "11 us" in answer(hub)[1]


def test_a_saved_run_can_be_compared_with_by_its_short_name(hub):
    hub.pull(7, {})
    hub.comment(7, "/benchmark --save first")
    hub.comment(7, "/benchmark --compare first --env UR_TIME=30")
    assert "1 regressed against PR_7_first_PVC" in answer(hub)[1]
    hub.comment(7, "/benchmark --compare absent")
    state, text = answer(hub)
    assert (state, "no run is stored as" in text) == ("error", True)


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"steadybench.toml": UNUSED_SOURCE}, "write {runtime} in its command"),
        ({"build.sh": "false"}, "does not build"),
    ],
)
def test_history_stands_in_for_a_base_that_cannot_be_built(hub, files, why):
    hub.nightly()
    hub.commit(files)
    hub.pull(7, SLOWER | {"build.sh": ""})
    hub.comment(7, "/benchmark")
    state, text = answer(hub)
    assert (state, why in text) == ("failure", True)
    assert "1 regressed against Baseline_PVC" in text
    assert names(hub) == ["runs/Baseline_BMG", "runs/Baseline_PVC", "runs/PR_7_PVC"]


def test_nothing_to_compare_with_is_no_success(hub):
    hub.pull(7, {"steadybench.toml": UNUSED_SOURCE})
    hub.comment(7, "/benchmark")
    state, text = answer(hub)
    assert (state, "no earlier run of Baseline_PVC" in text) == ("error", True)


@pytest.mark.parametrize(
    ("files", "state", "words"),
    [
        ({"build.sh": "echo 'x.c:3: no such type'; false"}, "error", "no such type"),
        ({"steadybench.toml": "[[benchmark"}, "error", "could not start measuring"),
        ({"submit.sh": "echo device lost; exit 9"}, "failure", "device lost"),
    ],
)
def test_what_went_wrong_is_in_the_comment(hub, files, state, words):
    hub.pull(7, files)
    assert hub.comment(7, "/benchmark")["measure"] == "failure"
    assert answer(hub)[0] == state
    assert words in answer(hub)[1]
    assert ("The build failed" in answer(hub)[1]) == ("build.sh" in files)


@pytest.mark.parametrize(
    ("ending", "words"), [("cancelled", "was cancelled"), ("failure", "failed")]
)
def test_a_job_that_left_nothing(hub, ending, words):
    hub.pull(7, {})
    hub.before["measure"] = lambda: ending
    assert hub.comment(7, "/benchmark")["dashboard"] == "skipped"
    state, text = answer(hub)
    assert (state, f"The job {words} before" in text) == ("error", True)


def test_the_verdict_is_posted_even_if_the_push_is_refused(hub, monkeypatch):
    def refuse(*arguments, **keywords):
        raise InputError("the branch is protected")

    monkeypatch.setattr(bot_report, "publish", refuse)
    hub.pull(7, SLOWER)
    assert hub.comment(7, "/benchmark")["report"] == "failure"
    assert "1 regressed" in answer(hub)[1]
    assert "could not be stored" in answer(hub)[1]
    assert "dashboard" not in answer(hub)[1]


def test_manual_runs(hub):
    hub.init("--runner", "PVC", "--runner", "BMG", "--deny-cache", "--force")
    first = hub.api.commits[0]
    hub.commit(SLOWER)
    hub.dispatch("manual", preset="default", upload_results="false")
    assert (names(hub), "20 us" in hub.summary) == ([], True)
    hub.dispatch("manual", commit_hash=first[:8], runner="BMG", upload_results=True, pr_no=None)
    assert "10 us" in hub.summary
    head = hub.pull(7, {}, fork=True)
    hub.dispatch("manual", pr_no="7", commit_hash=head)
    assert "No change against base" in answer(hub)[1]
    assert names(hub) == ["ab/PR_7_PVC", f"runs/Commit_{first[:7]}_BMG"]


def test_a_regression_in_the_nightlies_is_filed_once(hub, tmp_path):
    hub.init("--runner", "PVC", "--force")
    hub.commit(SLOWER)
    store, now = Store(tmp_path / "earlier"), datetime.now(UTC)
    for day, value in enumerate([5.0] * 20 + [10.0] * 20 + [20.0] * 3):
        results = [result("submit", value + day % 3 / 1000, suite="submit")]
        store.save(run(*results, name="Baseline_PVC", day=day, date=now - timedelta(43 - day)))
    publish(store, str(hub.bare), BRANCH)
    hub.nightly()
    [issue] = hub.api.issues
    assert issue["title"] == "Regression in Baseline_PVC: submit (2.00x slower)"
    assert "steadybench bisect 0000039 0000040" in issue["body"]
    issue["state"] = "closed"
    assert hub.nightly()["report"] == "success"
    assert len(hub.api.issues) == 1


def test_a_driver_that_cannot_run_without_a_gpu_is_the_answer(hub):
    hub.pull(7, {})
    hub.comment(7, "/benchmark --without-gpu pvc --env ZE_AFFINITY_MASK=9")
    assert "--without-gpu pvc: Level Zero finds no device" in answer(hub)[1]
