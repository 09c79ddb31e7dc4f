from functools import cache

import pytest
from github_actions import Hub
from github_stand_in import StandIn

from steadybench.cli import main
from steadybench.github import workflows

CONFIG = """
[source.runtime]
git = "."
build = [["sh", "build.sh"]]

[[benchmark]]
name = "submit"
command = ["sh", "{runtime}/submit.sh"]
format = "regex"
pattern = 'time: (\\S+) (\\S+)'
"""


_COMMAND_OF, _TEMPLATE = cache(main._command_of), cache(workflows._template)


@pytest.fixture(autouse=True)
def _built_once(monkeypatch):
    """Hundreds of steps run in this process, and each would build its parser or template anew."""
    monkeypatch.setattr(main, "_command_of", _COMMAND_OF)
    monkeypatch.setattr(workflows, "_template", _TEMPLATE)


@pytest.fixture
def api(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))  # loading the usual ones takes long
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    for name in ("GITHUB_TOKEN", "GH_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "127.0.0.1")
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def empty_hub(tmp_path, api, cli):
    return Hub(tmp_path, api, cli)


@pytest.fixture
def hub(empty_hub):
    """A repository with the bot, whose one benchmark prints a scripted time."""
    empty_hub.init("--runner", "PVC", "--runner", "BMG", "--measure-flags", "--max-pairs 6")
    script = 'echo "time: ${UR_TIME:-10} us"'
    empty_hub.commit({"steadybench.toml": CONFIG, "build.sh": "", "submit.sh": script})
    empty_hub.before["dashboard"] = lambda: "success"  # slow, and most tests do not look at it
    return empty_hub
