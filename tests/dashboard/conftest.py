"""Browsers, and sites for them to visit. TEST_BROWSERS="chromium firefox" chooses both."""

import functools
import os
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import browsing
import dashboard_nights
import dashboard_scene
import pytest

from steadybench.model.progress import Progress
from steadybench.tasks.site.build import build_site

ASKED_FOR = os.environ.get("TEST_BROWSERS", "").split()


@pytest.fixture(scope="session", params=ASKED_FOR or ["chromium"])
def browser(request, tmp_path_factory):
    if not browsing.programs_of(request.param):
        driver = browsing.PROGRAMS[request.param][1]
        (pytest.fail if ASKED_FOR else pytest.skip)(f"needs {request.param} and {driver} on PATH")
    with browsing.launched(request.param, tmp_path_factory.mktemp("downloads")) as tab:
        yield tab


@pytest.fixture
def tab(browser):
    """At the end there must have been no error, and no request outside the site."""
    browser.resize(browsing.WIDE)
    browser.errors.clear()
    yield browser
    assert browser.errors == []
    outside = """return performance.getEntriesByType("resource").map(entry => entry.name)
        .filter(name => !/^(blob|data):/.test(name) && !name.startsWith(new URL(".", location)))"""
    assert browser.run(outside) == []


def _built(fill, root):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(root / "cache"))
        return build_site(fill(root / "results"), root / "team" / "perf", Progress())


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The index of the scene's site, two folders below what `served` serves."""
    return _built(dashboard_scene.fill, tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="session")
def troubled(tmp_path_factory):
    return _built(dashboard_scene.fill_with_trouble, tmp_path_factory.mktemp("troubled"))


@pytest.fixture(scope="session")
def rivals(tmp_path_factory):
    return _built(dashboard_scene.fill_with_implementations, tmp_path_factory.mktemp("rivals"))


@pytest.fixture(scope="session")
def nights(tmp_path_factory):
    return _built(dashboard_nights.fill, tmp_path_factory.mktemp("nights"))


@pytest.fixture(scope="session")
def real(shared, tmp_path_factory):
    if not ASKED_FOR:
        pytest.skip("slow; `make test-browsers` runs it")
    archive = shared / "history" / "upstream-results.tar.xz"
    return _built(
        functools.partial(dashboard_scene.unpack, archive), tmp_path_factory.mktemp("real")
    )


class Served(NamedTuple):
    address: str
    requests: list[str]


@pytest.fixture
def served(site):
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            requests.append(self.path)

    handler = functools.partial(Handler, directory=site.parents[2])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield Served(f"http://127.0.0.1:{server.server_port}/team/perf/", requests)
        server.shutdown()
