"""What `github init` writes when it is given no --runner."""

import shlex
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest
import yaml
from fake_system import write
from github_actions import git
from github_pulls import ROOT

FILE = Path(".github/workflows/steadybench.yml")
PROJECT = '[project]\nname = "own"\n[project.optional-dependencies]\ndocs = []\ntests = []\n'
AWKWARD = "a: b #c 'd' \"e\" $(f) `g` *"


@pytest.fixture
def init(cli):
    write(Path(), {"cases.py": ""})
    return lambda *flags: cli("github", "init", "--install", "git+https://git.example/a@v1", *flags)


def longest(init, pattern):
    write(Path(), {"pyproject.toml": PROJECT})
    outcome = init(Path("cases.py").absolute(), "--filter", pattern, "--install-secret", "READER")
    assert outcome.out.split() == [str(FILE)]
    return FILE.read_text()


def steps():
    [job] = yaml.safe_load(FILE.read_text())["jobs"].values()
    return {step.get("name") or step["uses"].partition("@")[0]: step for step in job["steps"]}


def test_it_is_short_and_safe_for_forks(init):
    text = longest(init, AWKWARD)
    assert len(text.splitlines()) <= 60
    workflow, named = yaml.safe_load(text), steps()
    assert (workflow[True], workflow["permissions"]) == ("pull_request", {})  # `on` is true in YAML
    assert named["actions/checkout"]["with"]["persist-credentials"] is False
    assert [name for name, step in named.items() if "${{" in yaml.dump(step)] == [
        "Install steadybench",
        "Comment",
    ]
    words = shlex.split(named["Compare with the merge base"]["run"])
    assert words[3:] == ["cases.py", "--filter", AWKWARD]


@pytest.mark.skipif(not all(map(shutil.which, ["actionlint", "zizmor"])), reason="needs both")
def test_it_and_the_action_pass_actionlint_and_zizmor(init):
    longest(init, "^sort|scan$")
    for command in ["actionlint", FILE], ["zizmor", "--offline", FILE, ROOT / "action.yml"]:
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
    assert done.stderr.count("completed") == 2


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"pyproject.toml": PROJECT}, "python -m pip install -e '.[tests]'"),
        ({"setup.py": "", "pyproject.toml": "["}, "python -m pip install -e ."),
        (
            {"pyproject.toml": "[dependency-groups]\ntest = []"},
            "python -m pip install --group test",
        ),
        ({"requirements.txt": ""}, "python -m pip install -r requirements.txt"),
        ({"pyproject.toml": "[tool.ruff]"}, 'echo "Nothing to install."'),
    ],
)
def test_a_python_project_is_installed(init, files, command):
    write(Path(), files)
    init("cases.py")
    assert steps()["Install the project"]["run"] == command
    assert ("actions/setup-python" in steps()) == ("pip" in command)


def test_with_nothing_named_it_takes_the_projects_one_suite(init):
    git(".", "init", "--template=")
    write(Path(), {"tests/test_speed.py": "def test_sort(benchmark): pass", "setup.py": ""})
    assert init().code == 0
    assert steps()["Install the project"]["run"].endswith("-e . pytest")
    assert steps()["Compare with the merge base"]["run"].endswith(" --pytest tests/test_speed.py")
    write(Path(), {"asv.conf.json": "{}"})
    assert "--pytest tests/test_speed.py or --asv ." in init("--force").err


def test_the_bot_is_given_the_same_choice(init):
    assert init("cases.py", "--threshold", "0.1", "--runner", "gpu").code == 0
    nightly = FILE.with_name("steadybench-nightly.yml").read_text()
    assert ("cases.py --threshold 0.1" in nightly, FILE.exists()) == (True, False)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--pytest PATH"),
        (["cases.py", "--pytest", ".", "--runner", "gpu"], "give one FILE.py"),
        (["absent.py"], "does not exist"),
        (["--config", ".."], "outside this repository"),
        (["cases.py", "--schedule", "17 5 * * *"], "--schedule is for the bot"),
        (["cases.py", "--enterprise-server"], "--enterprise-server is for the bot"),
        (["cases.py", "--measure-flags", "--reference old"], "--reference"),
        (["cases.py", "--filter", "${{ github.token }}"], "one line"),
        (["cases.py", "--fail-on", "slow"], "--fail-on takes"),
    ],
)
def test_bad_settings_write_nothing(init, flags, message):
    outcome = init(*flags)
    assert (outcome.code, FILE.parent.exists()) == (2, False)
    assert message in outcome.err


def test_paths_are_those_of_the_repositorys_root(init):
    git(".", "init", "--template=")
    write(Path(), {"inner/cases.py": ""})
    with chdir("inner"):
        assert "where the workflow's steps will run" in init("cases.py").err
