"""The dashboard job goes on from the site of the night before, and from no other."""

import shutil
from pathlib import Path

import pytest
from builders import steady
from github_actions import BRANCH, git

from steadybench.store import cache
from steadybench.store.folder import Store
from steadybench.tasks.site import pages

NIGHTLY = "Baseline_PVC"


@pytest.fixture
def hub(hub, cli):
    """With a history of more runs than one window, and another name's that has ended."""
    del hub.before["dashboard"]
    hub.init("--runner", "PVC", "--measure-flags", "--max-pairs 6", "--force")
    hub.commit({})
    store = Store(Path("earlier"))
    for run in (*steady("a", 10, days=35, name=NIGHTLY), *steady("b", 1, days=3, name="trial")):
        store.save(run)
    assert cli("publish", "--results-dir", store.root, "--remote", hub.bare).code == 0
    return hub


@pytest.fixture
def judged(monkeypatch):
    """The runs whose pages have been made."""
    runs, make = [], pages.run_page

    def noted(comparison, *rest):
        runs.append(comparison.run)
        return make(comparison, *rest)

    monkeypatch.setattr(pages, "run_page", noted)
    return runs


def contents(site):
    return {path.relative_to(site): path.read_bytes() for path in site.rglob("*.*")}


def plant(folder):
    (folder / "site").mkdir(parents=True)
    (folder / "site/planted.html").write_text("<script>steal()</script>")


def test_a_second_night_judges_only_what_is_new_and_gives_the_site_of_a_whole_build(
    hub, cli, judged
):
    assert hub.nightly()["dashboard"] == "success", hub.log
    assert len(judged) == 39
    judged.clear()
    assert hub.nightly()["dashboard"] == "success", hub.log
    made = list(judged)

    git(".", "clone", "--branch", BRANCH, hub.bare, "whole")
    # The page of the night before no longer tells what is open.
    assert made == Store(Path("whole")).runs(NIGHTLY, last=2)
    assert cli("dashboard", "--results-dir", "whole", "--output-dir", "site").code == 0
    assert contents(hub.site) == contents(Path("site"))


def test_a_new_install_of_the_same_code_can_use_the_cache_and_other_code_cannot(monkeypatch):
    def install(name):
        folder = shutil.copytree(Path(pages.__file__).parents[2] / "store", Path(name, "store"))
        monkeypatch.setattr(cache, "__file__", str(folder / "cache.py"))
        return folder

    monkeypatch.setattr(cache, "_code", cache._code.__wrapped__)
    install("first")
    cache.Cache(Path()).save("slot", "key", 1)
    second = install("second")
    assert cache.Cache(Path()).load("slot", "key", int) == 1
    (second / "names.py").write_text("")
    assert cache.Cache(Path()).load("slot", "key", int) is None


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_pull_requests_run_uses_the_nights_site_and_hands_on_nothing(hub, judged, by_hand):
    hub.nightly()
    hub.pull(7, {})
    judged.clear()
    hub.before["measure"] = lambda: plant(hub.kept("kept-site"))
    ended = hub.dispatch("manual", pr_no="7") if by_hand else hub.comment(7, "/benchmark")
    assert ended["dashboard"] == "success", hub.log
    assert NIGHTLY not in {run.name for run in judged}
    assert not (hub.site / "planted.html").exists()
    del hub.before["measure"]
    assert hub.nightly()["dashboard"] == "success"
    assert not (hub.site / "planted.html").exists()


@pytest.mark.parametrize("dashboard", [None, "failure"])
def test_what_a_measuring_runner_plants_in_a_night_is_never_taken(hub, dashboard):
    hub.before = {"measure": lambda: plant(hub.kept("kept-site")), "dashboard": lambda: dashboard}
    hub.nightly()
    hub.before = {}
    assert hub.nightly()["dashboard"] == "success"
    assert not (hub.site / "planted.html").exists()


def test_with_the_site_expired_or_github_refusing_all_is_built(hub, api, judged):
    hub.nightly()
    shutil.rmtree(hub.kept("kept-site"))
    judged.clear()
    assert (hub.nightly()["dashboard"], len(judged)) == ("success", 40)
    judged.clear()
    hub.before["dashboard"] = lambda: api.fail("GET", 403)
    assert (hub.nightly()["dashboard"], len(judged)) == ("success", 41)
