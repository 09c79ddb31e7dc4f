"""The self-hosted runners, and who can get code onto them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from msgspec import Struct

from steadybench.github.checks.installed import FOLDER, Installed
from steadybench.github.checks.looking import finding, unknown
from steadybench.github.client import GitHubError
from steadybench.github.repository import Facts, Repository
from steadybench.github.workflows import is_hosted
from steadybench.model.hardware import Finding

FORKS = "forks' workflows"
_ACTIONS_SETTINGS = "Settings, Actions, General"


class _Label(Struct):
    name: str


class _RunnerGroup(Struct):
    id: int
    name: str
    allows_public_repositories: bool
    restricted_to_workflows: bool = False
    selected_workflows: list[str] = []


class _Runner(Struct):
    name: str
    os: str
    status: str
    labels: list[_Label]
    ephemeral: bool = False


class _Approval(Struct):
    approval_policy: str


class _PrivateForks(Struct):
    run_workflows_from_fork_pull_requests: bool
    require_approval_for_fork_pr_workflows: bool
    send_write_tokens_to_workflows: bool


class Fleet(NamedTuple):
    """The runners that the repository can use, each with its organisation's group, if any."""

    runners: list[tuple[_Runner, _RunnerGroup | None]]
    unread: list[Finding]

    def labelled(self, label: str) -> list[tuple[_Runner, _RunnerGroup | None]]:
        return [
            (runner, group)
            for runner, group in self.runners
            if label.lower() in (each.name.lower() for each in runner.labels)
        ]


def read_fleet(repository: Repository, facts: Facts) -> Fleet:
    fleet, pages = Fleet([], []), repository.client.pages
    try:
        own = pages(f"{repository.path}/actions/runners", _Runner, "runners")
        fleet.runners.extend((runner, None) for runner in own)
    except GitHubError as error:
        fleet.unread.append(unknown("the repository's runners", "Administration", error))
    if facts.owner.type != "Organization":
        return fleet
    path = f"/orgs/{quote(facts.owner.login)}/actions/runner-groups"
    name = facts.full_name.partition("/")[2]
    try:
        for group in pages(path, _RunnerGroup, "runner_groups", visible_to_repository=name):
            members = pages(f"{path}/{group.id}/runners", _Runner, "runners")
            fleet.runners.extend((runner, group) for runner in members)
    except GitHubError as error:
        right = "the organisation's Self-hosted runners"
        fleet.unread.append(unknown("the organisation's runners", right, error))
    return fleet


def runner_findings(
    fleet: Fleet, labels: Sequence[str], facts: Facts, installed: Installed
) -> Iterator[Finding]:
    yield from fleet.unread
    if not labels:
        detail = "no workflow of the bot's names a label"
        yield finding("unknown", "measuring runners", detail, "name them with --runner LABEL")
    for label in dict.fromkeys([*labels, *installed.token_runners]):
        runners = fleet.labelled(label)
        if runners:
            yield _availability(label, [runner for runner, _ in runners])
            groups = {group.id: group for _, group in runners if group}.values()
            yield from (f for group in groups for f in _access(label, group, facts, installed))
        elif not is_hosted(label):
            yield finding(
                "unknown" if fleet.unread else "unusable",
                label,
                "no runner with this label was found; without one its jobs wait a day, then fail",
                "register one under Settings, Actions, Runners, unless they start on demand",
            )
        if label in labels:
            yield from _measuring(label, [runner for runner, _ in runners], facts, installed)


def _availability(label: str, runners: Sequence[_Runner]) -> Finding:
    if others := [runner.name for runner in runners if runner.os.lower() != "linux"]:
        detail = f"{', '.join(others)} can take its jobs, which need Linux"
        return finding("unusable", label, detail, "take the label from it")
    if online := [runner.name for runner in runners if runner.status == "online"]:
        return finding("ok", label, f"online: {', '.join(online)}")
    detail = f"offline: {', '.join(runner.name for runner in runners)}"
    return finding("unusable", label, detail, "start the runner's service on that machine")


def _access(
    label: str, group: _RunnerGroup, facts: Facts, installed: Installed
) -> Iterator[Finding]:
    place = f"the runner group {group.name}"
    if not facts.private and not group.allows_public_repositories:
        detail = f"{place} takes no jobs from public repositories"
        yield finding("unusable", label, detail, "allow them there, for the bot's workflows only")
    allowed = {entry.partition("@")[0].lower() for entry in group.selected_workflows}
    paths = (f"{facts.full_name}/{FOLDER}/{name}" for name in installed.texts)
    barred = [f"{p}@refs/heads/{facts.default_branch}" for p in paths if p.lower() not in allowed]
    if group.restricted_to_workflows and barred:
        detail = f"{place} is limited to other workflows"
        yield finding("unusable", label, detail, f"add to its workflows: {', '.join(barred)}")


def _measuring(
    label: str, runners: Sequence[_Runner], facts: Facts, installed: Installed
) -> Iterator[Finding]:
    for runner in runners:
        own = {each.name.lower() for each in runner.labels}
        if shared := [other for other in installed.token_runners if other.lower() in own]:
            detail = f"{runner.name} runs pull requests' code, and as {shared[0]} holds tokens"
            yield finding(
                "unsafe", label, detail, "give --token-runner a runner that never measures"
            )
    lasting = [runner.name for runner in runners if not runner.ephemeral]
    if lasting and not facts.private:
        yield finding(
            "unsafe",
            label,
            f"a fork's code that was once let in can stay on {', '.join(lasting)}",
            "register it with --ephemeral, and reset the machine after each job",
        )
    renamed = len(lasting) < len(runners) or (is_hosted(label) and not runners)
    if (renamed or len(runners) > 1) and not installed.values("--machine"):
        yield finding(
            "noisy",
            label,
            "history is kept by the runner's name, so a job on another or a new one has none",
            "for equal machines, put `--machine ID` in --measure-flags",
        )


def fork_findings(repository: Repository, facts: Facts, fleet: Fleet) -> Iterator[Finding]:
    """A pull request can add a workflow of its own that names any runner. The bot never sees it."""
    groups = [group for _, group in fleet.runners]
    if groups and not fleet.unread and all(g and g.restricted_to_workflows for g in groups):
        yield finding("ok", FORKS, "every runner is in a group that is limited to named workflows")
        return
    path, get = f"{repository.path}/actions/permissions", repository.client.get
    if facts.private:
        forks = get(f"{path}/fork-pr-workflows-private-repos", _PrivateForks)
        if not forks.run_workflows_from_fork_pull_requests:
            yield finding("ok", FORKS, "they do not run")
            return
        if forks.send_write_tokens_to_workflows:
            detail = "they get a token that can write to the results branch"
            yield finding("unsafe", FORKS, detail, f"under {_ACTIONS_SETTINGS}, send them none")
        approved = forks.require_approval_for_fork_pr_workflows
    else:
        policy = get(f"{path}/fork-pr-contributor-approval", _Approval).approval_policy
        approved = policy == "all_external_contributors"
    if approved:
        yield finding("ok", FORKS, "each waits for approval; first read its changes to .github")
    else:
        yield finding(
            "unsafe",
            FORKS,
            "a pull request can bring a workflow that runs on your runners, without approval",
            f"under {_ACTIONS_SETTINGS}, require approval for all external contributors; or keep "
            "the runners in a group that is limited to the bot's workflows",
        )
