"""A stand-in for GitHub's REST API on loopback, with an Enterprise path and small pages."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

NAME = "example/runtime"
BOT = {"login": "github-actions[bot]", "type": "Bot"}
NO_SITE = b"<h1>404</h1><p><strong>There isn't a GitHub Pages site here.</strong></p>"
PAGE_SIZE = 3
EVERY_RIGHT = dict.fromkeys(["contents", "pull-requests", "statuses", "issues", "pages"], "write")
EVERY_RIGHT |= dict.fromkeys(["actions", "administration", "secrets", "runners"], "read")
IDENTITY = "an.openid.token"
_UNDER_WAY = ("deployment_queued", "deployment_in_progress")
# The right that reading a setting takes, by the start of its path.
_RIGHTS = {
    "/actions/(?:permissions|runners)": "administration",
    "/actions/(?:organization-)?secrets": "secrets",
    "/actions/workflows|/environments": "actions",
    "/contents|/branches": "contents",
    "/api/v3/orgs": "runners",
}


class StandIn:
    """`mishaps` are answers that come before the real ones: see `fail`."""

    def __init__(self):
        self.tokens = {"ghs_secret": EVERY_RIGHT}
        self.permissions = {"maintainer": "write", "reader": "read"}
        self.pulls, self.commits = {}, []
        self.comments, self.issues, self.statuses, self.reactions = [], [], [], []
        self.facts = {
            "full_name": NAME,
            "owner": {"login": "example", "type": "Organization"},
            "private": False,
            "default_branch": "main",
        }
        self.settings = {}  # further answers by path; a list with its key is given in pages
        self.git = None  # runs git in the repository, and gives None if that fails
        self.sites, self.deployments, self.served = [], {}, None
        self.deployment_states = []  # those that the next deployment goes through
        self.runs, self.jobs = [], {}  # of workflows, oldest first; and by their ids
        self.former_name = "example/old-name"
        self.requests, self.mishaps = [], []
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.address = f"http://127.0.0.1:{self._server.server_port}/api/v3"
        self.next_root = self.address
        self.site_address = f"http://127.0.0.1:{self._server.server_port}/site/"
        self.pages = {"html_url": self.site_address, "public": True, "build_type": "workflow"}
        self.front_page = 404, NO_SITE  # its status and text, until a site is deployed

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, method, status, message="", headers=None, *, after_doing=False):
        """The next request with `method` gets `status`; with 0, the connection just closes."""
        self.mishaps.append((method, status, message, headers or {}, after_doing))

    def add_comment(self, number, user, body):
        comment = {"id": len(self.comments) + 1, "number": number, "user": user, "body": body}
        self.comments.append(comment)
        return comment

    def bot_comments(self):
        return [comment["body"] for comment in self.comments if comment["user"] == BOT]

    def deploy(self, artifact_id, pages_build_version, oidc_token):
        """A commit is deployed once. A second time succeeds, and changes nothing.

        One that is under way blocks any other.
        """
        commit = pages_build_version
        if not self.pages or oidc_token != IDENTITY or self.git("cat-file", "-e", commit) is None:
            return None
        if any(states[-1] in _UNDER_WAY or states[1:] for states in self.deployments.values()):
            return None
        if self.deployments.get(commit) != ["succeed"]:
            self.deployments[commit] = self.deployment_states or ["succeed"]
            if self.deployments[commit][-1] == "succeed":
                self.served = self.sites[artifact_id]
                self.front_page = 200, (self.served / "index.html").read_bytes()
        return {"id": commit}

    def answer(self, method, target, headers, body):
        if target == "/site/":
            assert "Authorization" not in headers, "the token is for the API only"
            return *self.front_page, {}
        self.requests.append((method, target))
        mishap = next((one for one in self.mishaps if one[0] == method), None)
        if not mishap:
            return self._real_answer(method, target, headers, body)
        self.mishaps.remove(mishap)
        _, status, message, extra, after_doing = mishap
        if after_doing:
            self._real_answer(method, target, headers, body)
        return status, {"message": message}, extra

    def _real_answer(self, method, target, headers, body):
        rights = self.tokens.get(headers.get("Authorization", "").removeprefix("Bearer "))
        if rights is None:
            return 401, {"message": "Bad credentials"}, {}
        if target == "/identity?api-version=2.0" and rights.get("id-token") == "write":
            return 200, {"value": IDENTITY}, {}
        if not headers.get("User-Agent") or headers.get("X-GitHub-Api-Version") != "2022-11-28":
            return 400, {"message": "a header is missing"}, {}
        if len(body.get("body", "")) > 65_536 or len(body.get("description", "")) > 140:
            return 422, {"message": "Validation Failed"}, {}
        if (rest := target.removeprefix(f"/api/v3/repos/{self.former_name}")) != target:
            moved = {"Location": f"{self.next_root}/repositories/1{rest}"}
            return (301 if method == "GET" else 307), {"message": "Moved Permanently"}, moved
        address = urlsplit(target)
        path = re.sub(f"^/api/v3/(repos/{NAME}|repositories/1)", "", address.path)
        for route, right, handle in self._routes(body, dict(parse_qsl(address.query))):
            if match := re.fullmatch(route, f"{method} {path}"):
                enough = ("read", "write") if method == "GET" else ("write",)
                if right and rights.get(right) not in enough:
                    return 403, {"message": "Resource not accessible by integration"}, {}
                found = handle(*map(unquote, match.groups()))
                if isinstance(found, list | tuple):
                    return self._page(found, path, dict(parse_qsl(address.query)))
                if found:
                    return (201 if method == "POST" else 200), found, {}
        return 404, {"message": "Not Found"}, {}

    def _routes(self, body, query):
        def added(items, **fields):
            items.append({"id": len(items) + 1, **body, **fields})
            return items[-1]

        def edited(number):
            self.comments[int(number) - 1].update(body)
            return self.comments[int(number) - 1]

        def permission(login):
            return login in self.permissions and {"permission": self.permissions[login]}

        def commit(start):
            start = self.commits[-1] if start == "main" else start
            return next(({"sha": sha} for sha in self.commits if sha.startswith(start)), None)

        def comments(number):
            return [comment for comment in self.comments if comment["number"] == int(number)]

        def issues():
            states = {"all": ("open", "closed")}.get(query.get("state"), ("open",))
            return [issue for issue in reversed(self.issues) if issue["state"] in states]

        def ancestry(commit, tip):
            leads = self.git("merge-base", "--is-ancestor", commit, tip) is not None
            return {"status": "ahead" if leads else "diverged"}

        def deployment(commit):
            states = self.deployments.get(commit)
            return states and {"status": states.pop(0) if len(states) > 1 else states[0]}

        def cancelled(commit):
            self.deployments[commit] = ["deployment_cancelled"]
            return {"id": commit}

        def runs(file):
            own = (run for run in reversed(self.runs) if run["file"] == file)
            return "workflow_runs", [r for r in own if query.get("event") in (None, r["event"])]

        pulls = "pull-requests"
        return [
            (r"GET /collaborators/([^/]+)/permission", None, permission),
            (r"GET /pulls/(\d+)", pulls, lambda number: self.pulls.get(int(number))),
            (r"GET /commits/(\w+)", "contents", commit),
            (r"GET /compare/(\w+)\.\.\.(\w+)", "contents", ancestry),
            (r"GET ", None, lambda: self.facts | {"has_pages": bool(self.pages)}),
            (r"GET /pages", "pages", lambda: self.pages),
            (r"POST /pages/deployments", "pages", lambda: self.deploy(**body)),
            (r"GET /pages/deployments/(\w+)", "pages", deployment),
            (r"POST /pages/deployments/(\w+)/cancel", "pages", cancelled),
            (r"GET /issues/(\d+)/comments", pulls, comments),
            (
                r"POST /issues/(\d+)/comments",
                pulls,
                lambda n: added(self.comments, number=int(n), user=BOT),
            ),
            (r"PATCH /issues/comments/(\d+)", pulls, edited),
            (r"POST /issues/comments/(\d+)/reactions", pulls, lambda _: added(self.reactions)),
            (r"POST /statuses/(\w{40})", "statuses", lambda sha: added(self.statuses, sha=sha)),
            (r"GET /actions/workflows/([^/]+)/runs", "actions", runs),
            (r"GET /actions/runs/(\d+)/jobs", "actions", lambda n: ("jobs", self.jobs[int(n)])),
            (r"GET /issues", "issues", issues),
            (r"POST /issues", "issues", lambda: added(self.issues, user=BOT, state="open")),
            *(
                (f"GET (?={start})(.*)", right, self.settings.get)
                for start, right in _RIGHTS.items()
            ),
            (r"GET (/rules/.*)", None, lambda path: self.settings.get(path, [])),
        ]

    def _page(self, found, path, query):
        key, items = found if isinstance(found, tuple) else (None, found)
        page = int(query.get("page", 1))
        path = path.removeprefix("/api/v3") if "/orgs/" in path else f"/repositories/1{path}"
        following = f"{self.next_root}{path}?{urlencode(query | {'page': page + 1})}"
        more = {"Link": f'<{following}>; rel="next"'} if len(items) > page * PAGE_SIZE else {}
        shown = items[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
        return 200, {"total_count": len(items), key: shown} if key else shown, more


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, document, headers = self.server.stand_in.answer(
            self.command, self.path, self.headers, body
        )
        if status:
            data = document if isinstance(document, bytes) else json.dumps(document).encode()
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(data)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = do_PATCH = _serve  # noqa: N815

    def log_message(self, *arguments):
        pass
