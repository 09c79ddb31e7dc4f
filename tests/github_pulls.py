"""Plays the `pull_request` event: GitHub's test merge, shallow checkouts, a fork's token, and
composite actions. Any script but a plain steadybench command runs in a real shell."""

import os
import subprocess
import sys
from pathlib import Path

import yaml
from github_actions import Hub, expanded, git

ROOT = Path(__file__).parents[1]
ACTION = "example/steadybench@v1"


class PullHub(Hub):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.action_path, self.matrix = ROOT, ""
        self.merge = None  # the latest test merge
        self._path = []  # what steps have added to PATH

    def push(self, number, files, *, fork=False):
        """Open a pull request or push to it, and tell how its one job ended."""
        self.pull(number, files, fork=fork)
        return self.synchronize(number)

    def synchronize(self, number, event_name="pull_request"):
        """The merge is with today's main, whatever the event says that the base is."""
        pull = self.api.pulls[number]
        head = pull["head"]["sha"]
        tree = git(self.bare, "merge-tree", "--write-tree", "main", head)
        self.merge = git(self.bare, "commit-tree", tree, "-p", "main", "-p", head, "-m", "Merge")
        git(self.bare, "update-ref", f"refs/pull/{number}/merge", self.merge)
        [result] = self.play("", event_name, {"pull_request": pull}, commit=self.merge).values()
        return result

    def _job(self, name, job, folder, context, variables):
        pull, self._path = context["github"]["event"]["pull_request"], []
        if pull["head"]["repo"] != pull["base"]["repo"]:
            job = job | {"permissions": dict.fromkeys(job["permissions"], "read")}
        steps = [inner for step in job["steps"] for inner in self._inlined(step, context)]
        own = {"GITHUB_JOB": name, "GITHUB_ACTION_PATH": str(self.action_path)}
        own |= self._latest[0].get("env", {})
        return super()._job(name, job | {"steps": steps}, folder, context, variables | own)

    def _inlined(self, step, context):
        if step.get("uses") != ACTION:
            return [step]
        text = (self.action_path / "action.yml").read_text()
        action = yaml.safe_load(text.replace("join(matrix.*, ', ')", repr(self.matrix)))
        defaults = {name: one["default"] for name, one in action["inputs"].items()}
        assert step.get("with", {}).keys() <= defaults.keys()
        context["inputs"] = defaults | {
            name: expanded(value, context) for name, value in step.get("with", {}).items()
        }
        return action["runs"]["steps"]

    def _script(self, step):
        temp = Path(os.environ["RUNNER_TEMP"])
        temp.mkdir(exist_ok=True)
        if "Install steadybench" in self.skipped:
            if step["run"].startswith("steadybench "):
                return super()._script(step)
            if not (installed := temp / "steadybench-action").exists():
                installed.symlink_to(sys.prefix)
        (added := temp / "path").write_text("")
        path = os.pathsep.join([*self._path, os.environ["PATH"]])
        env = os.environ | {"PATH": path, "GITHUB_PATH": str(added)}
        done = subprocess.run(["bash", "-ec", step["run"]], env=env, capture_output=True, text=True)
        self._path[:0] = added.read_text().splitlines()
        return done.returncode, done.stdout, done.stderr

    def _action(self, uses, given, commit):
        if uses.startswith("actions/setup-python@"):
            return {"python-path": sys.executable}
        assert uses.startswith("actions/checkout@")
        commit, depth = given.get("ref", commit), given.get("fetch-depth", "1")
        git(".", "init", "--template=")
        git(".", "remote", "add", "origin", self.bare.as_uri())
        git(".", "fetch", *[f"--depth={depth}"] * (depth != "0"), "origin", commit)
        git(".", "switch", "--detach", commit)
        return {}
