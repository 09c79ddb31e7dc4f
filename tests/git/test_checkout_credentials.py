"""A password in the origin's address still fetches submodules, and reaches no file of ours."""

import base64
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from repositories import commit, git, repository

from steadybench.git import worktrees


class _BehindPassword(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:hunter2').decode()}":
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        return self.end_headers()


@pytest.fixture
def host(monkeypatch):
    """Serves the test's folder."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")
    with HTTPServer(("127.0.0.1", 0), _BehindPassword) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_checkout_uses_the_origins_password_and_does_not_keep_it(host, tmp_path):
    library, project = repository("library"), repository("project")
    wanted = commit(library, file="theirs")
    git(library, "update-server-info")
    (project / "lib").mkdir()
    git(project, "update-index", "--add", "--cacheinfo", f"160000,{wanted},lib")
    modules = '[submodule "lib"]\npath = lib\nurl = ../library/.git\n'
    head = commit(project, **{".gitmodules": modules})
    git(project, "remote", "add", "origin", f"http://me:hunter2@{host}/project")
    worktrees.check_out(project, head, checkout := tmp_path / "checkout")
    assert (checkout / "lib/file").read_text() == "theirs"
    files = (path for path in checkout.rglob("*") if path.is_file())
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []
