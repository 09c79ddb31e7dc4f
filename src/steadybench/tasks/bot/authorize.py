"""The bot's first step: who asked, for what, and at which commit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from steadybench.github import answers, order
from steadybench.github.client import GitHubError
from steadybench.github.command import Command, command_line, command_of, parse_command
from steadybench.github.order import Order, Rig
from steadybench.github.repository import Repository
from steadybench.github.workflow_run import Trigger, WorkflowRun
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress
from steadybench.plan.providers import PRESET_NAMES
from steadybench.store.names import check_name
from steadybench.suites.targets import target_of
from steadybench.tasks.bot.report import announce

_CACHE_AT_RISK = (
    "this commit is not the default branch's, yet its code could write to that branch's Actions "
    "cache, unless the workflows are written with --deny-cache"
)
_INPUT_OPTIONS = {
    "preset": "--preset",
    "filter": "--filter",
    "commit_hash": "--commit",
    "save_name": "--save",
    "runner": "--runner",
    "backend": "--target",
}


class Allowance(NamedTuple):
    """What the default branch's workflow allows."""

    rigs: Sequence[Rig]
    variables: Sequence[str]
    nightly: bool = False
    cache_is_writable: bool = False  # by the code under test, in the run's own branch


def rigs_of(runners: Sequence[str], targets: Sequence[str]) -> list[Rig]:
    """Every target on every runner."""
    command_of([*(("--runner", r) for r in runners), *(("--target", t) for t in targets)], ())
    suffixes = {target: f"_{target_of(target).suffix}" for target in targets} or {"": ""}
    rigs = [Rig(r, t, check_name(r + suffix)) for r in runners for t, suffix in suffixes.items()]
    for name, count in Counter(rig.name.lower() for rig in rigs).items():
        if count > 1:
            raise InputError(f"{count} pairs of runner and target would be stored as {name}")
    return rigs


def authorize(
    workflow: WorkflowRun, repository: Repository, allowance: Allowance, progress: Progress
) -> list[Order]:
    """The orders that the event gives, each announced as running. A refused comment gives none."""
    trigger, kind = workflow.trigger(), workflow.variable("GITHUB_EVENT_NAME")
    if kind == "issue_comment" and not allowance.nightly:
        orders = _from_comment(trigger, workflow, repository, allowance, progress)
    elif kind in ("schedule", "workflow_dispatch") and allowance.nightly:
        orders = _nightly(workflow, allowance)
    elif kind == "workflow_dispatch":
        orders = _from_form(trigger.inputs or {}, workflow, repository, allowance)
    else:
        how = "with" if allowance.nightly else "without"
        raise InputError(f"a {kind} event cannot start benchmarks {how} --nightly")
    for each in orders:
        announce(each, answers.RUNNING, workflow, repository)
    workflow.set_output("orders", json.encode(orders).decode())
    return orders


def _from_comment(
    trigger: Trigger,
    workflow: WorkflowRun,
    repository: Repository,
    allowance: Allowance,
    progress: Progress,
) -> list[Order]:
    comment, issue = trigger.comment, trigger.issue
    if not comment or not issue or issue.pull_request is None:
        progress.say("This is not a comment on a pull request.")
        return []
    # An editor need not be the author, so only a comment as it was first written counts.
    if trigger.action != "created" or not comment.user or comment.user != trigger.sender:
        progress.say("Only a new comment is a command; an edited one is not.")
        return []
    body = comment.body or ""
    if comment.user.type == "Bot" or command_line(body) is None:
        progress.say("The comment holds no command from a person.")
        return []
    command = None
    try:
        if not (allowed := repository.may_write(comment.user.login)):
            raise InputError("only people who may write to this repository can start benchmarks")
        command = _with_preset(parse_command(body, allowance.variables) or Command())
        orders = _named(order.pull_orders(repository.pull(issue.number), command, allowance.rigs))
    except GitHubError:
        raise
    except InputError as error:
        progress.say("The command is refused; the reply on the pull request says why.")
        reply = answers.refusal(str(error), usage=allowed and command is None)
        repository.add_comment(issue.number, f"<!-- steadybench reply {comment.id} -->", reply)
        repository.react(comment.id, "confused")
        return []
    repository.react(comment.id, "rocket")
    return orders


def _nightly(workflow: WorkflowRun, allowance: Allowance) -> list[Order]:
    if not workflow.on_default_branch:
        default = workflow.trigger().repository.default_branch
        raise InputError(f"baselines are measured only on the default branch, {default}")
    return _named(order.orders_of(order.BASELINE, allowance.rigs, workflow.variable("GITHUB_SHA")))


def _from_form(
    inputs: Mapping[str, object],
    workflow: WorkflowRun,
    repository: Repository,
    allowance: Allowance,
) -> list[Order]:
    """GitHub lets only people who may write to the repository send the form."""
    typed = {name: str(value).strip() for name, value in inputs.items() if value is not None}
    if typed.get("preset") == "default":
        del typed["preset"]
    options = [(option, typed[name]) for name, option in _INPUT_OPTIONS.items() if typed.get(name)]
    command = _with_preset(command_of(options, ()))
    guards_cache = allowance.cache_is_writable and workflow.on_default_branch
    if number := typed.get("pr_no", "").removeprefix("#"):
        if not (number.isascii() and number.isdecimal() and len(number) < 10):
            raise InputError(f"pr_no takes a pull request's number, not {number!r}")
        pull = repository.pull(int(number))
        if guards_cache and pull.from_fork:
            raise InputError(f"{_CACHE_AT_RISK}; comment /benchmark on the pull request instead")
        orders = order.pull_orders(pull, command, allowance.rigs)
    else:
        named = command.commit and repository.full_hash(command.commit)
        commit = named or workflow.variable("GITHUB_SHA")
        # A hash may as well be that of a fork's commit.
        if (
            guards_cache
            and named
            and not repository.leads_to(named, workflow.variable("GITHUB_SHA"))
        ):
            raise InputError(f"{_CACHE_AT_RISK}; run the workflow from the branch that has it")
        branch = workflow.variable("GITHUB_REF_NAME")
        prefix = order.manual_prefix(command.save, commit, bool(named), branch)
        orders = order.orders_of(prefix, order.chosen_rigs(command, allowance.rigs), commit)
    return [
        replace(
            each,
            command=command,
            upload=typed.get("upload_results", "").lower() != "false",
            exit_on_failure=typed.get("exit_on_failure", "").lower() == "true",
            driver=typed.get("driver") or None,
        )
        for each in _named(orders)
    ]


def _with_preset(command: Command) -> Command:
    preset = command.preset and order.one_of("preset", command.preset, PRESET_NAMES)
    return replace(command, preset=preset)


def _named(orders: list[Order]) -> list[Order]:
    for each in orders:
        check_name(each.name)
    return orders
