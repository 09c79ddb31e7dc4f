"""A build that has much to do: its progress, its processes and its cache."""

import os
import shutil
import signal
import threading

import pytest
from builders import result, run, steady
from dashboard_scene import DEFAULT, stored

from steadybench.model.progress import Progress
from steadybench.store.cache import Cache
from steadybench.tasks.site import build, meter, parallel
from steadybench.tasks.site.meter import Meter


class Listener(Progress):
    def __init__(self):
        self.told, self._has_heard = [], threading.Event()

    def say(self, text):
        self.advance(None, None, text)

    def advance(self, *told):
        self.told.append(told)
        self._has_heard.set()

    def next_word(self):
        for _ in range(2):  # the first may have been under way
            self._has_heard.clear()
            assert self._has_heard.wait(60)
        return self.told[-1]


@pytest.fixture
def listener(monkeypatch):
    monkeypatch.setattr(meter, "_SECONDS_APART", 0.001)
    return Listener()


def test_each_stage_is_told_while_it_lasts(listener, monkeypatch, tmp_path):
    heard = []
    for stage in ("nightly_names", "site_files"):

        def slow(given, work=getattr(build, stage)):  # noqa: B008
            heard.append(listener.next_word())
            return work(given)

        monkeypatch.setattr(build, stage, slow)
    build.build_site(stored(steady("a", 1, days=4)), tmp_path / "site", listener)
    assert heard == [
        (None, None, "looking for what has changed"),
        (5, 6, "writing the charts and lists"),
    ]


def test_what_a_child_finishes_is_counted(listener):
    with Meter(listener, "working") as own:
        own.expect("abc")
        parallel.Background(lambda: own.finish("b"), own).result()
        assert listener.next_word() == (1, 4, "working")


def test_a_childs_error_and_its_death_reach_the_parent():
    with Meter(Progress(), "") as own:
        with pytest.raises(FileNotFoundError):
            parallel.Background(lambda: os.rmdir("absent"), own).result()  # noqa: PTH106
        with pytest.raises(ChildProcessError, match="killed"):
            parallel.Background(lambda: signal.raise_signal(signal.SIGKILL), own).result()


def test_the_cache_lets_go_of_a_name_that_was_pruned(cli):
    def size():
        assert cli("dashboard", "--output-dir", "site").code == 0
        return len(list(Cache(DEFAULT).folder.iterdir()))

    store = stored(steady("a", 1))
    before = size()
    store.save(run(result("a", 1), day=3, name="PR1", baselines=("main",)))
    assert size() > before
    shutil.rmtree(DEFAULT / "runs" / "PR1")
    assert size() == before
