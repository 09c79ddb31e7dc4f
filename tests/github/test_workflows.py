import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from fake_system import write

INSTALL = "steadybench[cpu] @ git+https://git.example/org/steadybench@v0.1.0"
FOLDER = Path(".github/workflows")
MAKE_VENV = '#!/bin/sh\nrm -rf "$4"; cp -r "$(dirname "$0")/venv" "$4"'
ASK_GIT = """#!/bin/sh
for host in git.example other.example; do
    printf 'protocol=https\\nhost=%s\\n' $host | git credential fill || true
done"""
SETUPS = {
    "plain": ["--runner", "gpu"],
    "matrix": [
        *("--runner", "PVC", "--runner", "BMG", "--allow-env", "MY_*", "--branch", "history"),
        *("--reference", "pinned"),
        *("--target", "level_zero_v2:gpu", "--target", "level_zero:gpu"),
        *("--measure-flags", "--workdir '/data/bench work' --cpus 2-5"),
    ],
    "private": ["--runner", "gpu", "--install-secret", "READER", "--pages", "never"],
}


@pytest.fixture
def init(cli):
    return lambda *flags: cli("github", "init", "--install", INSTALL, *flags)


def workflows():
    return {path.stem: yaml.safe_load(path.read_text()) for path in FOLDER.iterdir()}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on PATH")
@pytest.mark.parametrize("setup", SETUPS)
def test_they_pass_actionlint(init, setup):
    paths = init(*SETUPS[setup]).out.split()
    assert len(paths) == 3
    linted = subprocess.run(["actionlint", *paths], capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")


@pytest.mark.skipif(not shutil.which("zizmor"), reason="needs zizmor on PATH")
@pytest.mark.parametrize("setup", SETUPS)
def test_they_pass_zizmor(init, setup):
    paths = init(*SETUPS[setup]).out.split()
    audited = subprocess.run(["zizmor", "--offline", *paths], capture_output=True, text=True)
    assert (audited.returncode, audited.stderr.count("completed")) == (0, 3), audited.stdout


@pytest.mark.parametrize("setup", SETUPS)
def test_every_step_is_a_command_with_flags_that_it_takes(init, cli, setup):
    init(*SETUPS[setup])
    jobs = [job for workflow in workflows().values() for job in workflow["jobs"].values()]
    lines = {step.get("run", "") for job in jobs for step in job["steps"]}
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("steadybench ")]
    assert len(commands) > 5
    assert [words for words in commands if cli(*words, "--help").code] == []


def installed(step, secret=""):
    """Run the step with a Python whose pip only asks git for credentials.

    Gives what git answered, and the commands that the step has put on the path.
    """
    tools = Path("tools").absolute()
    write(tools, {"python3": MAKE_VENV, "venv/bin/pip": ASK_GIT, "venv/bin/python3": ""})
    write(tools, {"venv/bin/steadybench": ""})
    for file in tools.rglob("*"):
        file.chmod(0o755)
    env = {k: re.sub(r"\$\{\{ secrets.*", secret, v) for k, v in step.get("env", {}).items()}
    env |= {"PATH": f"{tools}:{os.environ['PATH']}", "GIT_TERMINAL_PROMPT": "0"}
    env |= {"RUNNER_TEMP": str(Path.cwd()), "GITHUB_PATH": "path"}
    done = subprocess.run(["bash", "-ec", step["run"]], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    folders = map(Path, Path("path").read_text().split())
    return done.stdout, [file.name for each in folders for file in each.iterdir() if file.exists()]


def test_installing_leaves_the_runners_python_and_pip_alone(init):
    init(*SETUPS["plain"])
    _, commands = installed(workflows()["steadybench-nightly"]["jobs"]["measure"]["steps"][0])
    assert commands == ["steadybench"]


def test_a_private_copy_is_installed_with_a_secret_that_only_that_step_and_host_get(init):
    init(*SETUPS["private"])
    for job in workflows()["steadybench-comment"]["jobs"].values():
        assert "secrets." not in yaml.dump([job.get("env"), job["steps"][1:]])
        answers, _ = installed(job["steps"][0], "the-token")
        assert re.findall(r"host=(.*)\n.*\npassword=(.*)", answers) == [
            ("git.example", "the-token")
        ]


def test_every_step_judges_by_the_measuring_steps_rules(init):
    init("--runner", "gpu", "--measure-flags", "--threshold 0.1 --fail-on regression")
    for name, workflow in workflows().items():
        lines = [step.get("run", "") for job in workflow["jobs"].values() for step in job["steps"]]
        for line in lines:
            if re.search("github (measure|report)", line):
                last = re.findall(r"--fail-on (\S+)", line)[-1]
                assert last == ("open,regression" if "nightly" in name else "regression")
            if re.search("github (measure|issues)|steadybench dashboard", line):
                assert "--threshold 0.1" in line


def test_code_runs_only_where_nothing_can_be_written_and_no_text_reaches_a_shell(init):
    init(*SETUPS["matrix"])
    for workflow in workflows().values():
        assert workflow["permissions"] == {}
        assert workflow["env"] == {"STEADYBENCH_SOURCE": INSTALL}
        jobs = workflow["jobs"]
        assert jobs["measure"]["permissions"] == {"contents": "read"}
        assert "token" not in yaml.dump(jobs["measure"]).lower()
        for name, job in jobs.items():
            for step in job["steps"]:
                assert "${{" not in step.get("run", "")
                if step.get("uses", "").startswith("actions/checkout"):
                    assert step["with"]["persist-credentials"] is False
                    assert name == "measure" or step["with"]["ref"] == "history"


def test_git_gets_the_token_from_the_reporting_jobs_helper_for_its_own_server_only(init):
    init(*SETUPS["plain"])
    own = workflows()["steadybench-nightly"]["jobs"]["report"]["env"]
    env = {k: v.replace("${{ github.server_url }}", "https://git.example") for k, v in own.items()}
    env |= {"PATH": os.environ["PATH"], "GITHUB_TOKEN": "ghs_secret", "GIT_TERMINAL_PROMPT": "0"}

    def asked(host):
        question = f"protocol=https\nhost={host}\n"
        command = ["git", "credential", "fill"]
        return subprocess.run(command, input=question, env=env, capture_output=True, text=True)

    assert "password=ghs_secret" in asked("git.example").stdout
    assert "ghs_secret" not in asked("other.example").stdout


def test_an_edited_file_is_replaced_only_by_force(init):
    assert init("--runner", "gpu").code == init("--runner", "gpu").code == 0
    edited = FOLDER / "steadybench-nightly.yml"
    edited.write_text("mine")
    refused = init("--runner", "gpu")
    assert (refused.code, edited.read_text()) == (2, "mine")
    assert "--force" in refused.err
    assert init("--runner", "gpu", "--force").code == 0
    assert edited.read_text() != "mine"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--runner", "a b"], "runner's label"),
        (["--target", "gpu"], "BACKEND:DEVICE"),
        (["--target", "opencl:cpu", "--target", "opencl:gpu"], "stored as"),
        (["--schedule", "daily"], "cron"),
        (["--branch", "a\nb"], "one line"),
        (["--allow-env", "${{ secrets.X }}"], "one line"),
        (["--measure-flags", "--cpu 1"], "--cpu"),
        (["--token-runner", "gpu"], "hold a token"),
        *((["--token-runner", one], "by default") for one in ("self-hosted", "Linux", "x64")),
        (["--measure-flags", "--fail-on slow"], "--fail-on takes"),
        (["--install", "git+https://me:word@git.example/a/b"], "--install-secret"),
        (["--install", "./a.whl", "--install-secret", "READER"], "git+https"),
        *((["--install", one], "on PyPI") for one in ("steadybench", "steadybench[ur]==0.1")),
        (["--install-secret", "a }} b"], "name of a secret"),
        (["--install-secret", f"ghp_{'a' * 36}"], "not its value"),
        (["--enterprise-server", "--pages", "always"], "goes with neither"),
        (["--reference", "a\nb"], "one line"),
    ],
)
def test_bad_settings_write_nothing(init, flags, message):
    outcome = init("--runner", "gpu", *flags)
    assert (outcome.code, FOLDER.exists()) == (2, False)
    assert message in outcome.err


def test_a_step_outside_a_workflow_says_so(cli, monkeypatch):
    monkeypatch.delenv("GITHUB_API_URL", raising=False)
    outcome = cli("github", "authorize", "--runner", "gpu")
    assert outcome.code == 2
    assert "GITHUB_API_URL is not set" in outcome.err


@pytest.mark.parametrize(
    ("label", "code"),
    [("ubuntu-gpu", 2), ("ubuntu-24.04-gpu", 2), ("ubuntu-latest", 0), ("Ubuntu-24.04-arm", 0)],
)
def test_only_a_label_of_githubs_own_may_both_measure_and_hold_tokens(init, label, code):
    assert init("--runner", label, "--token-runner", label).code == code
