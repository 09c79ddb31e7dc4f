"""Plays the written workflows as GitHub Actions would, on local git repositories.

Expressions, conditions, outputs and permissions are taken from the files. Published actions are
imitated, and steadybench's steps run in this process.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import chdir
from functools import reduce
from pathlib import Path
from unittest import mock

import yaml
from github_stand_in import NAME

BRANCH = "steadybench-results"
_WORD = re.compile(r"'[^']*'|&&|\|\||\b[a-z]+(?:\.[\w-]+)+")


def git(folder, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@invalid")
    command = ["git", *identity, "-C", folder, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def evaluate(expression, context):
    def lookup(path):
        return reduce(lambda found, key: (found or {}).get(key), path.split("."), context) or ""

    def translated(match):
        word = match[0]
        return word if word[0] == "'" else {"&&": "and", "||": "or"}.get(word, f"lookup({word!r})")

    functions = {"always": lambda: True, "fromJSON": json.loads, "toJSON": json.dumps}
    functions |= {"contains": lambda text, part: part in text.lower(), "lookup": lookup}
    return eval(_WORD.sub(translated, expression), functions)


def expanded(value, context):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda m: str(evaluate(m[1].strip(), context)), str(value))


class Hub:
    """A repository on the stand-in. `checkout` is a maintainer's clone of it."""

    def __init__(self, root, api, cli):
        self.root, self.api, self._cli = root, api, cli
        self.bare, self.checkout, self.site = root / "hub" / NAME, root / "clone", root / "site"
        git(root, "init", "--bare", "--initial-branch=main", self.bare)
        git(root, "clone", self.bare, self.checkout)
        git(self.checkout, "symbolic-ref", "HEAD", "refs/heads/main")
        self.before = {}  # by a job's name, what happens just before it; may give its result
        self.log, self.summary, self.results, self.artifacts = "", "", {}, None
        self._runs = 0

    def init(self, *flags):
        with chdir(self.checkout):
            outcome = self._cli("github", "init", "--install", "./steadybench.whl", *flags)
        assert outcome.code == 0, outcome.err

    def commit(self, files, ref="refs/heads/main"):
        for name, text in files.items():
            (self.checkout / name).write_text(text)
        git(self.checkout, "add", ".")
        git(self.checkout, "commit", "--allow-empty", "-m", "Change")
        git(self.checkout, "push", "--force", "origin", f"HEAD:{ref}")
        self.api.commits.append(git(self.checkout, "rev-parse", "HEAD"))
        return self.api.commits[-1]

    def pull(self, number, files, *, fork=False):
        """Open a pull request, or push to it anew. A fork's commit is on none of our branches."""
        git(self.checkout, "switch", "--detach")
        head = self.commit(files, f"refs/pull/{number}/head" if fork else f"refs/heads/pr{number}")
        git(self.checkout, "switch", "main")
        self.api.pulls[number] = {
            "number": number,
            "state": "open",
            "head": {"sha": head, "repo": {"full_name": "other/runtime" if fork else NAME}},
            "base": {"sha": git(self.bare, "rev-parse", "main"), "repo": {"full_name": NAME}},
        }
        return head

    def comment(self, number, body, login="maintainer", **changes):
        user = {"login": login, "type": "User"}
        event = {
            "action": "created",
            "comment": self.api.add_comment(number, user, body),
            "issue": {"number": number, "pull_request": {"url": "its address"}},
            "sender": user,
        }
        return self.play("comment", "issue_comment", event | changes)

    def nightly(self):
        return self.play("nightly", "schedule", {"schedule": "17 5 * * *"})

    def dispatch(self, kind, branch="main", **inputs):
        event = {"inputs": inputs, "repository": {"default_branch": "main"}}
        return self.play(kind, "workflow_dispatch", event, branch)

    def stored(self):
        """Each file on the results branch, with the hash of its content."""
        if not git(self.bare, "branch", "--list", BRANCH):
            return {}
        entries = git(self.bare, "ls-tree", "-r", "--format=%(path) %(objectname)", BRANCH)
        return dict(map(str.split, entries.splitlines()))

    def play(self, kind, event_name, event, branch="main"):
        """How each job ended."""
        self._runs += 1
        folder = self.root / f"run{self._runs}"
        self.artifacts, self.summary = folder / "artifacts", ""
        self.artifacts.mkdir(parents=True)
        (folder / "event.json").write_text(json.dumps(event))
        server = (self.root / "hub").as_uri()
        variables = {
            "GITHUB_API_URL": self.api.address,
            "GITHUB_SERVER_URL": server,
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_RUN_ID": str(self._runs),
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_SHA": git(self.bare, "rev-parse", branch),
            "GITHUB_REF": f"refs/heads/{branch}",
            "GITHUB_REF_NAME": branch,
        }
        workflow = yaml.safe_load(
            git(self.bare, "show", f"main:.github/workflows/steadybench-{kind}.yml")
        )
        context = {"github": {"event": event, "server_url": server}, "needs": {}}
        for name, job in workflow["jobs"].items():
            context["needs"][name] = self._job(name, job, folder, context, variables)
        self.results = {name: ended["result"] for name, ended in context["needs"].items()}
        return self.results

    def _job(self, name, job, folder, context, variables):
        needs = [job["needs"]] if isinstance(job.get("needs"), str) else job.get("needs", [])
        if not _is_due(
            job, context, all(context["needs"][n]["result"] == "success" for n in needs)
        ):
            return {"result": "skipped"}
        if result := self.before.get(name, lambda: None)():
            return {"result": result}
        token = context["github"]["token"] = f"ghs_{self._runs}_{name}"
        self.api.tokens[token] = job["permissions"]
        matrix = job.get("strategy", {}).get("matrix", {}).get("order", "${{ [None] }}")
        passed = []
        for number, order in enumerate(evaluate(matrix[3:-2].strip(), context)):
            home = folder / f"{name}{number}"
            (home / "work").mkdir(parents=True)
            context |= {"matrix": {"order": order}, "runner": {"temp": home / "temp"}, "steps": {}}
            passed.append(self._steps(job, home, context, variables))
        outputs = {key: expanded(text, context) for key, text in job.get("outputs", {}).items()}
        return {"result": "success" if all(passed) else "failure", "outputs": outputs}

    def _steps(self, job, home, context, variables):
        well = True
        for step in job["steps"]:
            if step.get("name") == "Install steadybench" or not _is_due(step, context, well):
                continue
            if "uses" in step:
                given = {k: expanded(v, context) for k, v in step.get("with", {}).items()}
                with chdir(home / "work"):
                    passed = self._action(step["uses"].partition("@")[0], given)
            else:
                own = job.get("env", {}) | step.get("env", {})
                env = variables | {k: expanded(v, context) for k, v in own.items()}
                passed = self._command(step, home, context, env)
            well &= passed or step.get("continue-on-error", False)
        return well

    def _command(self, step, home, context, env):
        output, summary = home / "output", home / "summary"
        for file in (output, summary):
            file.write_text("")
        files = {
            "GITHUB_OUTPUT": output,
            "GITHUB_STEP_SUMMARY": summary,
            "RUNNER_TEMP": home / "temp",
        }
        with (
            mock.patch.dict(os.environ, env | {name: str(path) for name, path in files.items()}),
            chdir(home / "work" / step.get("working-directory", "")),
        ):
            program, *arguments = map(os.path.expandvars, shlex.split(step["run"]))
            assert program == "steadybench"
            outcome = self._cli(*arguments)
        self.log += outcome.out + outcome.err
        assert summary.stat().st_size <= 2**20
        self.summary += summary.read_text(encoding="utf-8")
        outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
        context["steps"][step.get("id")] = {"outputs": outputs}
        return outcome.code == 0

    def _action(self, name, given):
        path = Path(given.get("path", ""))
        match name.removeprefix("actions/"):
            case "checkout":
                git(".", "clone", "--no-checkout", self.bare.as_uri(), path)
                try:
                    git(path, "fetch", "origin", given["ref"])
                except subprocess.CalledProcessError:
                    return False
                git(path, "switch", "--detach", "FETCH_HEAD")
            case "upload-artifact" if path.exists():
                shutil.copy(path, self.artifacts)
            case "download-artifact":
                shutil.copytree(self.artifacts, path, symlinks=True)
            case "upload-pages-artifact":
                shutil.copytree(path, self.artifacts / "github-pages")
            case "deploy-pages":
                shutil.rmtree(self.site, ignore_errors=True)
                shutil.move(self.artifacts / "github-pages", self.site)
        return True


def _is_due(job_or_step, context, all_is_well):
    condition = job_or_step.get("if", "True")
    return (all_is_well or "always()" in condition) and evaluate(condition, context)
