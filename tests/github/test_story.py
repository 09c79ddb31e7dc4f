"""From nightly baselines to the second verdict on a fork's slow pull request."""

import re
import shutil

import pytest
from report_scenes import Page

from steadybench.store.folder import Store

CONFIG = """
[source.runtime]
git = "."
build = [["cc", "-O1", "-o", "submit", "submit.c"]]

[[benchmark]]
name = "SubmitGraph"
command = ["{runtime}/submit"]
format = "regex"
pattern = 'time: (\\S+) (\\S+)'

[[benchmark]]
name = "Other"
command = ["true"]
"""
# It reports its own CPU time, which other work on the machine does not lengthen.
PROGRAM = """
#include <stdio.h>
#include <time.h>
int main(void) {
    volatile unsigned state = 1;
    clock_t start = clock();
    for (long check = 0; check < %d; check++) state = state * 31 + 7;
    printf("time: %%.0f us\\n", 1e6 * (clock() - start) / CLOCKS_PER_SEC);
    return 0;
}
"""
BASELINE, OWN = "Baseline_PVC_OCL", "PR_7_PVC_OCL"


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_whole_story(empty_hub, api, tmp_path):
    hub = empty_hub
    hub.init("--runner", "PVC", "--target", "opencl:cpu", "--measure-flags", "--filter Submit")
    hub.commit({"steadybench.toml": CONFIG, "submit.c": PROGRAM % 500_000})
    for _ in range(2):
        assert hub.nightly()["dashboard"] == "success", hub.log
    baselines = hub.stored()
    assert [path.split("/")[:2] for path in baselines] == [["runs", BASELINE]] * 2

    head = hub.pull(7, {"submit.c": PROGRAM % 10_000_000}, fork=True)
    for _ in range(4):
        api.add_comment(7, {"login": "reader"}, "Any news?")
    seen = []
    hub.before["measure"] = lambda: seen.extend([*api.bot_comments(), api.statuses[-1]["state"]])
    ended = hub.comment(7, f"/benchmark --filter SubmitGraph --env UR_TRACE=0 --commit {head}")
    assert (ended["report"], ended["dashboard"]) == ("success", "success"), hub.log
    assert "Running" in seen[0]
    assert seen[1:] == ["pending"]

    [verdict] = api.bot_comments()
    assert "Running" not in verdict
    assert "1 regressed against base" in verdict
    assert Page(verdict).rows[1][0].startswith("SubmitGraph")
    assert "1 regressed against base" in hub.summary
    status = api.statuses[-1]
    assert (status["sha"], status["context"]) == (head, "steadybench/PVC_OCL")
    assert status["state"] == "failure"

    link = re.search(r"\[dashboard\]\((.*?)\)", verdict)[1]
    assert link == status["target_url"] == f"{hub.api.site_address}?view=ab&run={OWN}"
    assert (hub.site / "index.html").exists()
    assert any(OWN in file.read_text() for file in hub.site.rglob("*.js"))
    [ab] = Store(tmp_path / "run3/dashboard0/work/history").comparisons(OWN)
    assert (ab.run.commit.hash, ab.base_run.commit.hash) == (head, api.pulls[7]["base"]["sha"])
    assert (ab.run.env["UR_TRACE"], "UR_TRACE" in ab.base_run.env) == ("0", False)

    hub.comment(7, f"/benchmark --save baseline --compare baseline --commit {head}")
    [both] = api.bot_comments()
    latest, earlier = both.split("<details><summary>Earlier: ")
    assert f"cannot write to a baseline. This run is stored as {OWN}." in Page(latest).text
    assert f"1 regressed against {BASELINE}" in Page(latest).text
    assert f"{hub.api.site_address}?view=run&run={OWN}" in latest
    assert "--filter SubmitGraph" in earlier
    added = hub.stored().items() - baselines.items()
    assert hub.stored().items() >= baselines.items()
    assert sorted(path.rpartition("/")[0] for path, _ in added) == [f"ab/{OWN}"] * 2 + [
        f"runs/{OWN}"
    ]
    assert "ghs_" not in hub.log + hub.summary + both
