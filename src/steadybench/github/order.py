"""An order: one measuring job, as the authorising step fixed it.

It travels as a job's output, which the measured code cannot change. Every name is chosen here.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct

from steadybench.github.command import Command
from steadybench.github.repository import Hash, Pull
from steadybench.model.errors import InputError, nearest
from steadybench.model.run import Instant

BASELINE = "Baseline"
_LEVEL_ZERO = "level_zero"


class Rig(NamedTuple):
    """A runner's label and a target on it. `name` ends the names of its runs, as `PVC_L0v2`."""

    runner: str
    target: str  # empty where the repository has no targets
    name: str


class Order(Struct, frozen=True, kw_only=True, omit_defaults=True):
    prefix: str
    name: str  # what its results are stored as
    rig: str
    runner: str
    target: str = ""
    date: Instant
    commit: Hash
    pull: int | None = None
    base: Hash | None = None  # the tip of the branch that the pull request is for
    command: Command = Command()
    notes: tuple[str, ...] = ()
    upload: bool = True
    exit_on_failure: bool = False
    driver: str | None = None

    @property
    def baseline(self) -> str:
        return f"{BASELINE}_{self.rig}"

    @property
    def is_nightly(self) -> bool:
        return self.prefix == BASELINE

    def names_for(self, typed: str) -> list[str]:
        """What `--compare` may mean by a name, the likeliest first."""
        if typed.lower() == BASELINE.lower():
            return [self.baseline]
        return [f"{_pull_prefix(self.pull, typed)}_{self.rig}", f"{typed}_{self.rig}", typed]


def is_baseline(name: str) -> bool:
    return name.lower().startswith(BASELINE.lower())


def orders_of(prefix: str, rigs: Sequence[Rig], commit: str) -> list[Order]:
    now = datetime.now(UTC)
    return [
        Order(
            prefix=prefix,
            name=f"{prefix}_{rig.name}",
            rig=rig.name,
            runner=rig.runner,
            target=rig.target,
            date=now,
            commit=commit,
        )
        for rig in rigs
    ]


def pull_orders(pull: Pull, command: Command, rigs: Sequence[Rig]) -> list[Order]:
    """Whatever the command says, their names start with the pull request's number."""
    if pull.state != "open":
        raise InputError("this pull request is closed")
    _check_commit(pull, command.commit)
    saved = None if is_baseline(command.save or "") else command.save
    orders = orders_of(_pull_prefix(pull.number, saved), chosen_rigs(command, rigs), pull.head.sha)

    def completed(order: Order) -> Order:
        why = "" if saved else "A pull request cannot write to a baseline. "
        notes = (f"{why}This run is stored as {order.name}.",) if command.save else ()
        return msgspec.structs.replace(
            order, pull=pull.number, base=pull.base.sha, command=command, notes=notes
        )

    return [completed(order) for order in orders]


def _pull_prefix(number: int | None, saved: str | None) -> str:
    return f"PR_{number}_{saved}" if saved else f"PR_{number}"


def _check_commit(pull: Pull, named: str | None) -> None:
    """A fork can push after the comment, and can make a commit that shares a short hash."""
    head = pull.head.sha
    if named and not head.startswith(named):
        raise InputError(
            f"the head of this pull request is now {head}, not {named}; "
            "review what was pushed, and name that commit"
        )
    if pull.from_fork and named != head:
        raise InputError(
            "this pull request comes from a fork, and its code would run on the benchmark machine; "
            f"review it, and name the reviewed commit in full (the head is now --commit {head})"
        )


def chosen_rigs(command: Command, rigs: Sequence[Rig]) -> list[Rig]:
    """Those that the command names; by default the first runner and the first target."""
    targets = list(dict.fromkeys(rig.target for rig in rigs))
    if command.level_zero:
        level_zero = (target for target in targets if target.startswith(_LEVEL_ZERO))
        if not (targets := list(level_zero)):
            raise InputError("this repository has no Level Zero target; use /benchmark")
    targets = _chosen("target", command.targets, targets)
    runners = _chosen("runner", command.runners, list(dict.fromkeys(rig.runner for rig in rigs)))
    return [rig for rig in rigs if rig.runner in runners and rig.target in targets]


def _chosen(noun: str, typed: Sequence[str], offered: list[str]) -> list[str]:
    return [one_of(noun, word, offered) for word in typed] or offered[:1]


def one_of(noun: str, word: str, offered: Sequence[str]) -> str:
    """The choice that `word` names, in any letter case."""
    if found := {choice.lower(): choice for choice in offered}.get(word.lower()):
        return found
    listed = ", ".join(filter(None, offered)) or "none"
    raise InputError(f"{word!r} is not a {noun} here (there are: {listed}){nearest(word, offered)}")


def manual_prefix(save: str | None, commit: str, named: bool, branch: str) -> str:
    """The user's name for the run, else the commit's if one was `named`, else the branch's."""
    if is_baseline(save or ""):
        raise InputError(f"only the nightly workflow writes to a baseline, so not to {save!r}")
    if save or named or is_baseline(branch) or not re.match(r"[A-Za-z]", branch):
        return save or f"Commit_{commit[:7]}"
    return re.sub(r"[^A-Za-z0-9_-]", "_", branch)[:50]
