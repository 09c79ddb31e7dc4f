"""When two results are the same benchmark, and when they were launched alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter

from steadybench.model.errors import InputError
from steadybench.model.method_settings import METRIC
from steadybench.model.result import UNKNOWN_SUITE, Key, Result
from steadybench.model.run import Run

# Arguments that choose among a program's cases, and change none of them.
_CHOOSERS = ("--benchmark_filter=",)

_ASV, _ASV_ENVIRONMENT = "asv", re.compile(r"(?:virtualenv|conda|mamba|rattler|uv|existing)-py")

_REST = r"""[^\s:,;'"()<>|&]*"""
_PATH = re.compile(
    r"""(?:(?<![^\s=:,;'"(<>|&@])|(?<=-[IL]))"""  # where a word or an option's value begins
    rf"(?:~|\.\.?)?/{_REST}"
    rf"(?: \w[\w.-]*/{_REST})*"  # folders with a space in their name
)

Naming = list[tuple[object, ...]]
_KEY = attrgetter("suite", "label")
_NAMES = attrgetter("suite", "label", "former_labels", "parameters")


def naming_of(run: Run) -> Naming:
    """All that `current_keys` looks at."""
    return list(map(_NAMES, run.results))


def current_keys(runs: Sequence[Run]) -> dict[Key, Key]:
    """For each suite and label in `runs`, oldest first, those that the benchmark has now."""
    current: dict[Key, Key] = {}
    claims: dict[Key, Key] = {}
    newest: dict[Key, Result] = {}
    # Runs that share one tuple of results, as a ledger's do, are looked at once.
    distinct = list({id(run.results): run for run in reversed(runs)}.values())
    for run in distinct:
        unseen = [result for result in run.results if (result.suite, result.label) not in current]
        if not unseen:
            continue
        earlier_names = _sole_claims(unseen, run)
        for result in unseen:
            key = result.key
            heir, newest[result.key] = claims.get(key), result
            # With other parameters, it is under a label of its own making, not a former one.
            if heir and result.parameters and result.parameters != newest[heir].parameters:
                heir = None
            # A branch may still use the former label after another has dropped it.
            if not heir and result.former_labels:
                formers = (k for k in result.all_keys[1:] if k in current and k in earlier_names)
                heir = next(map(current.get, formers), None)
            current[key] = heir or key
        claims = {former: current[key] for former, key in earlier_names.items()} | claims
    _refuse_neighbours(distinct, current)
    known = defaultdict(set)
    for (suite, label), key in (claims | current).items():
        if suite != UNKNOWN_SUITE:
            known[label].add(key)
    placed = {(UNKNOWN_SUITE, label): keys.pop() for label, keys in known.items() if len(keys) == 1}
    return claims | current | placed | _asv_heirs(current)


def _asv_heirs(current: dict[Key, Key]) -> dict[Key, Key]:
    """`--asv` goes on with an imported history, if only one of asv's environments has the label."""
    environments = defaultdict(list)
    for key in current:
        if key[0] != _ASV and (_ASV, key[1]) in current and _ASV_ENVIRONMENT.match(key[0]):
            environments[key[1]].append(key)
    return {keys[0]: current[_ASV, label] for label, keys in environments.items() if len(keys) == 1}


def _sole_claims(results: list[Result], run: Run) -> dict[Key, Key]:
    """A former label belongs to nobody if two results claim it, or if the run still has it."""
    renamed = (result for result in results if result.former_labels)
    claims = {former: result.key for result in renamed for former in result.all_keys[1:]}
    if not claims:
        return claims
    uses = Counter(map(_KEY, run.results))
    uses.update(k for one in run.results if one.former_labels for k in {*one.all_keys} - {one.key})
    return {former: key for former, key in claims.items() if uses[former] == 1}


def _refuse_neighbours(runs: list[Run], current: dict[Key, Key]) -> None:
    joined = {now for then, now in current.items() if then != now}
    labels = {label for (_, label), now in current.items() if now in joined}
    for run in runs if joined else ():
        seen: dict[Key, Key] = {}
        for result in (result for result in run.results if result.label in labels):
            if (other := seen.setdefault(current[result.key], result.key)) != result.key:
                raise InputError(
                    f"former_labels makes one series, {current[other][1]!r}, of {other[1]!r} and "
                    f"{result.label!r}, but they stand side by side in the run of {run.name} on "
                    f"{run.date:%Y-%m-%d}; keep only one of them"
                )


@lru_cache(maxsize=1 << 14)
def arguments(command: tuple[str, ...]) -> tuple[str, ...]:
    """A command without its program, and with one word in place of every path."""
    return tuple(
        without_paths(argument) for argument in command[1:] if not argument.startswith(_CHOOSERS)
    )


def without_paths(text: str) -> str:
    return _PATH.sub("PATH", text) if "/" in text else text


def same_arguments(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """A command that was not recorded, as in an import, matches any."""
    return old == new or not old or not new or arguments(old) == arguments(new)


def same_device(old: Result, new: Result) -> bool:
    return old.device == new.device or not old.device or not new.device


def other_settings(old: Result, new: Result) -> dict[str, tuple[str, str]]:
    """Both values of each setting that is known of both results and differs, paths aside."""
    if old.settings == new.settings:
        return {}
    before, after = (
        {METRIC: "the usual one"} | one.implied_settings | one.settings for one in (old, new)
    )
    return {
        name: (before[name], value)
        for name, value in after.items()
        if without_paths(before.get(name, value)) != without_paths(value)
    }


def is_upgrade(old: Result, new: Result) -> bool:
    """Whether two releases measured them in different ways, which nobody asked for."""
    return old.method_revision != new.method_revision and any(
        name not in old.settings or name not in new.settings for name in other_settings(old, new)
    )
