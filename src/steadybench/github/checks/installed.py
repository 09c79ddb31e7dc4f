"""The bot's workflows as they stand on the default branch, edited or not."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from steadybench.github.checks.looking import finding
from steadybench.github.repository import Repository
from steadybench.github.workflows import FILES
from steadybench.model.hardware import Finding

FOLDER = ".github/workflows"
_AGAIN = "run `steadybench github init --force`, and commit the files to the default branch"
# What the first release wrote, and what comes of it.
_OUTDATED = {
    'steadybench/bin" >>': "hides the runner's python3 and pip",
    "uses: actions/deploy-pages": "loses deployments of the dashboard",
}


class _FileBody(Struct):
    content: str


class _Workflow(Struct):
    state: str


class Installed(NamedTuple):
    texts: Mapping[str, str]  # by the file's name

    def matches(self, pattern: str) -> list[str]:
        lines = (line for text in self.texts.values() for line in text.splitlines())
        code = "\n".join(line for line in lines if not line.lstrip().startswith("#"))
        return list(dict.fromkeys(re.findall(pattern, code)))

    def values(self, flag: str) -> list[str]:
        return self.matches(rf"""\s{flag}[ =]['"]?([^\s'"]+)""")

    @property
    def token_runners(self) -> list[str]:
        return self.matches(r"""runs-on: *['"]?([\w.-]+)""")

    @property
    def deploys(self) -> bool:
        return bool(self.matches(r"github deploy|actions/deploy-pages"))

    @property
    def always_deploys(self) -> bool:
        return "always" in self.values("--pages") or bool(self.matches("actions/deploy-pages"))


def read_installed(repository: Repository, default_branch: str) -> Installed:
    # A file that is hidden looks like one that is absent; a branch that is hidden is an error.
    repository.full_hash(default_branch)
    files = {n: repository.if_any(f"/contents/{FOLDER}/{n}", _FileBody) for n in FILES.values()}
    data = {name: base64.b64decode(file.content) for name, file in files.items() if file}
    return Installed({name: text.decode(errors="replace") for name, text in data.items()})


def file_findings(installed: Installed) -> Iterator[Finding]:
    for name in FILES.values():
        if (text := installed.texts.get(name)) is None:
            yield finding(
                "absent" if installed.texts else "unusable",
                name,
                "it is not on the default branch",
                _AGAIN,
            )
        elif faults := [fault for sign, fault in _OUTDATED.items() if sign in text]:
            yield finding("unusable", name, f"it is outdated, and {' and '.join(faults)}", _AGAIN)
    manual = installed.texts.get(FILES["manual"])
    if manual and not re.search(r"--cache-is-writable|cache-mode: *(none|read)", manual):
        detail = "a manual run lets a fork's code write to the default branch's Actions cache"
        yield finding("unsafe", FILES["manual"], detail, _AGAIN)


def state_findings(repository: Repository, installed: Installed) -> Iterator[Finding]:
    for name in installed.texts:
        path = f"{repository.path}/actions/workflows/{name}"
        if (state := repository.client.get(path, _Workflow).state) == "active":
            yield finding("ok", name, "it is turned on")
        else:
            idle = state == "disabled_inactivity"
            why = "after 60 days without activity in the repository" if idle else f"({state})"
            yield finding(
                "unusable", name, f"it was turned off {why}", f"gh workflow enable {name}"
            )
