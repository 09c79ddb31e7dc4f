"""A real browser, and sites for it to visit."""

import functools
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import dashboard_scene
import pytest

from steadybench.model.progress import Progress
from steadybench.tasks.site import build_site

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=[*QUIET, "--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The index of the scene's site, two folders below what `served` serves."""
    root = tmp_path_factory.mktemp("site")
    return build_site(dashboard_scene.fill(root / "results"), root / "team" / "perf", Progress())


@pytest.fixture(scope="module")
def served(site):
    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    handler = functools.partial(Handler, directory=site.parents[2])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/team/perf/"
        server.shutdown()


class Visit:
    """One tab on one site. It keeps every request and every complaint."""

    def __init__(self, page, address):
        self.page, self.address = page, address
        self.requests, self.complaints = [], []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", self._logged)

    def _logged(self, message):
        if message.type == "error":
            self.complaints.append(message.text)

    def open(self, query="", **state):
        self.page.goto(f"{self.address}?{query or urlencode(state)}")
        return self.settled()

    def switch(self, **state):
        """As `open`, but as the back button would: the chart library stays loaded."""
        script = (
            "query => { history.pushState(null, '', query); dispatchEvent(new Event('popstate')) }"
        )
        self.page.evaluate(script, f"?{urlencode(state)}")
        return self.settled()

    def settled(self):
        self.page.wait_for_selector("main[aria-busy=false]")
        return self.page

    def chart(self):
        return self.page.wait_for_selector(".plot[data-drawn]")

    def traces(self):
        """The values of each named line of the first chart."""
        script = "plot => plot.data.filter(t => t.name).map(t => [t.name, t.y])"
        return dict(self.chart().evaluate(script))

    def saved(self, button):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=button).first.click()
        return download.value.path().read_bytes()

    @property
    def state(self):
        query = self.page.evaluate("location.search")
        return dict(parse_qsl(urlsplit(query).query))


@pytest.fixture
def visit(browser):
    """Opens a tab. At the end there must be no error, and no request outside the site."""
    visits = []

    def start(address, **options):
        page = browser.new_page(**options)
        page.set_default_timeout(PATIENCE_MS)
        visits.append(Visit(page, address if isinstance(address, str) else address.as_uri()))
        return visits[-1]

    yield start
    for each in visits:
        each.page.close()
        inside = (each.address.rpartition("/")[0] + "/", "blob:", "data:")
        assert [url for url in each.requests if not url.startswith(inside)] == []
        assert each.complaints == []
