"""Plays the written workflows as GitHub Actions would, on local git repositories.

Expressions, conditions, outputs and permissions are taken from the files. Published actions are
imitated, and steadybench's steps run in this process.
"""

import json
import os
import shlex
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path
from unittest import mock
from urllib.parse import urljoin

import yaml
from github_expressions import evaluate, expanded, is_due
from github_stand_in import IDENTITY, NAME

BRANCH = "steadybench-results"
# Code that these start on the default branch may write to its cache; others may only read it.
_TRUSTED_EVENTS = ("schedule", "workflow_dispatch")


def git(folder, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@invalid")
    settings = ("-c", "protocol.file.allow=always", "-c", "maintenance.auto=false")
    command = ["git", *identity, *settings, "-C", folder, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


class Hub:
    """A repository on the stand-in. `checkout` is a maintainer's clone of it."""

    def __init__(self, root, api, cli):
        self.root, self.api, self._cli = root, api, cli
        self.bare, self.checkout = root / "hub" / NAME, root / "clone"
        git(root, "init", "--bare", "--template=", "--initial-branch=main", self.bare)
        git(root, "init", "--template=", "--initial-branch=main", self.checkout)
        # Sharing the objects makes a push no more than the moving of a ref.
        (self.bare / "objects/info/alternates").write_text(f"{self.checkout}/.git/objects\n")
        api.git = self._ask
        self.is_enterprise_server = False
        self.skipped = {"Install steadybench"}  # the names of steps
        self.cache_writers = set()  # commits whose code could write to the default branch's cache
        self.before = {}  # by a job's name, what happens just before it; may give its result
        self.log, self.summary, self.results, self.artifacts = "", "", {}, None
        self._runs = 0

    @property
    def site(self):
        return self.api.served

    def _ask(self, *arguments):
        try:
            return git(self.bare, *arguments)
        except subprocess.CalledProcessError:
            return None

    def init(self, *flags):
        with chdir(self.checkout):
            outcome = self._cli("github", "init", "--install", "./steadybench.whl", *flags)
        assert outcome.code == 0, outcome.err

    def commit(self, files, ref="refs/heads/main"):
        for name, text in files.items():
            (self.checkout / name).parent.mkdir(parents=True, exist_ok=True)
            (self.checkout / name).write_text(text)
        git(self.checkout, "add", ".")
        git(self.checkout, "commit", "--allow-empty", "-m", "Change")
        self.api.commits.append(git(self.checkout, "rev-parse", "HEAD"))
        git(self.bare, "update-ref", ref, self.api.commits[-1])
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

    def kept(self, name, run=None):
        """Where a folder that a run has uploaded is kept. By default that run is the latest."""
        return self.root / f"run{run or self._runs}" / "folders" / name

    def play(self, kind, event_name, event, branch="main", commit=None):
        """How each job ended. A pull request has a `commit`, and the workflow is that one's."""
        self._runs += 1
        folder = self.root / f"run{self._runs}"
        self.artifacts, self.summary = folder / "artifacts", ""
        self.artifacts.mkdir(parents=True)
        (folder / "event.json").write_text(json.dumps(event))
        server = (self.root / "hub").as_uri()
        file = f".github/workflows/steadybench{kind and '-'}{kind}.yml"
        workflow = yaml.safe_load(git(self.bare, "show", f"{commit or 'main'}:{file}"))
        variables = {
            "GITHUB_API_URL": self.api.address,
            "GITHUB_SERVER_URL": server,
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_RUN_ID": str(self._runs),
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_SHA": commit or git(self.bare, "rev-parse", branch),
            "GITHUB_WORKFLOW": workflow["name"],
            "GITHUB_REF": f"refs/heads/{branch}",
            "GITHUB_REF_NAME": branch,
        }
        context = {"github": {"event": event, "server_url": server}, "needs": {}}
        context["github"]["event_name"] = event_name
        self.api.runs.append({"id": self._runs, "file": Path(file).name, "event": event_name})
        self.api.jobs[self._runs] = []
        self._latest, self._uploaded = (workflow, folder, context, variables), []
        return self.rerun(*workflow["jobs"])

    def rerun(self, *names):
        """Another attempt at these jobs of the latest run, which keeps its artifacts."""
        workflow, folder, context, variables = self._latest
        attempt = context["github"]["run_attempt"] = context["github"].get("run_attempt", 0) + 1
        folder = folder if attempt == 1 else folder / f"attempt{attempt}"
        for name in names:
            job = {"cache-mode": workflow.get("cache-mode")} | workflow["jobs"][name]
            context["needs"][name] = self._job(name, job, folder, context, variables)
        self.results = {name: ended["result"] for name, ended in context["needs"].items()}
        self.api.jobs[self._runs] = [{"name": n, "conclusion": r} for n, r in self.results.items()]
        return self.results

    def _job(self, name, job, folder, context, variables):
        needs = [job["needs"]] if isinstance(job.get("needs"), str) else job.get("needs", [])
        if not is_due(job, context, all(context["needs"][n]["result"] == "success" for n in needs)):
            return {"result": "skipped"}
        on_default = variables["GITHUB_REF_NAME"] == "main"
        if "environment" in job and not on_default:  # the branch rule that github-pages comes with
            return {"result": "failure"}
        if result := self.before.get(name, lambda: None)():
            return {"result": result}
        token = context["github"]["token"] = f"ghs_{os.urandom(18).hex()}"
        self.api.tokens[token] = job["permissions"]
        if job["permissions"].get("id-token") == "write":
            variables = variables | {
                "ACTIONS_ID_TOKEN_REQUEST_URL": urljoin(
                    self.api.address, "/identity?api-version=2.0"
                ),
                "ACTIONS_ID_TOKEN_REQUEST_TOKEN": token,
            }
        trusted = on_default and variables["GITHUB_EVENT_NAME"] in _TRUSTED_EVENTS
        matrix = job.get("strategy", {}).get("matrix", {}).get("order", "${{ [None] }}")
        passed = []
        for number, order in enumerate(evaluate(matrix[3:-2].strip(), context)):
            own = folder / f"{name}{number}"
            # A hosted runner is new each time, but has the same paths.
            home = self.root / "hosted" if name == "dashboard" else own
            (home / "work").mkdir(parents=True)
            context["github"]["workspace"] = home / "work"
            context |= {"matrix": {"order": order}, "runner": {"temp": home / "temp"}, "steps": {}}
            if order and trusted and job["cache-mode"] not in ("none", "read"):
                self.cache_writers.add(order["commit"])
            passed.append(self._steps(job, home, context, variables))
            os.renames(home, own)
        outputs = {key: expanded(text, context) for key, text in job.get("outputs", {}).items()}
        return {"result": "success" if all(passed) else "failure", "outputs": outputs}

    def _steps(self, job, home, context, variables):
        well = True
        for step in job["steps"]:
            if step.get("name") in self.skipped or not is_due(step, context, well):
                continue
            if "uses" in step:
                given = {k: expanded(v, context) for k, v in step.get("with", {}).items()}
                with chdir(home / "work"):
                    outputs = self._action(step["uses"], given, variables["GITHUB_SHA"])
                context["steps"][step.get("id")] = {"outputs": outputs}
                passed = outputs is not None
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
            code, *printed = self._script(step)
        self.log += "".join(printed)
        assert summary.stat().st_size <= 2**20
        self.summary += summary.read_text(encoding="utf-8")
        outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
        context["steps"][step.get("id")] = {"outputs": outputs}
        return code == 0

    def _script(self, step):
        program, *arguments = map(os.path.expandvars, shlex.split(step["run"]))
        assert program == "steadybench"
        return self._cli(*arguments)

    def _action(self, uses, given, commit):
        """Its outputs, or None if it fails."""
        name, _, version = uses.removeprefix("actions/").partition("@")
        path = Path(given.get("path", ""))
        # Enterprise Server has only the older artifact service, and github.com only the newer.
        if "artifact" in name and (version == "v3") != self.is_enterprise_server:
            return None
        match name:
            case "checkout":
                return self._check_out(path, given)
            case "upload-artifact" if path.is_dir():
                return self._upload_folder(path, given)
            case "download-artifact" if "run-id" in given:
                return self._download_folder(path, given)
            case "upload-artifact" if path.exists():
                if version != "v3" and given["name"] in self._uploaded and "overwrite" not in given:
                    return None
                self._uploaded.append(given["name"])
                shutil.copy(path, self.artifacts)
            case "download-artifact":
                # The older one knows neither a pattern nor merging: each artifact gets a folder.
                flat = "name" in given or (version != "v3" and "merge-multiple" in given)
                shutil.copytree(self.artifacts, path if flat else path / "each", symlinks=True)
            case "upload-pages-artifact":
                if (artifact := given.get("name", "github-pages")) in self._uploaded:
                    return None
                self._uploaded.append(artifact)
                self.api.sites.append(_copy_as_artifact(path, self.kept(artifact)))
                return {"artifact_id": str(len(self.api.sites) - 1)}
            case "deploy-pages":
                return self.api.deploy(len(self.api.sites) - 1, commit, IDENTITY)
        return {}

    def _upload_folder(self, path, given):
        if (kept := self.kept(given["name"])).exists() and "overwrite" not in given:
            return None
        shutil.rmtree(kept, ignore_errors=True)
        _copy_as_artifact(path, kept)
        return {}

    def _download_folder(self, path, given):
        kept = self.kept(given["name"], given["run-id"])
        if "actions" not in self.api.tokens.get(given["github-token"], {}) or not kept.exists():
            return None
        _copy_as_artifact(kept, path)
        return {}

    def _check_out(self, path, given):
        if not (commit := self._ask("rev-parse", "--verify", given["ref"])):
            return None
        git(".", "clone", "--shared", "--template=", "--no-checkout", self.bare, path)
        git(path, "switch", "--detach", commit)
        if given.get("submodules") == "recursive" and (path / ".gitmodules").exists():
            git(path, "submodule", "update", "--init", "--recursive")
        return {}


def _copy_as_artifact(folder, target):
    """Hidden files are left out, and times and modes are lost."""
    hidden = shutil.ignore_patterns(".*")
    return shutil.copytree(folder, target, ignore=hidden, copy_function=shutil.copyfile)
