"""What differs between two measurements besides the code under test."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping
from operator import attrgetter

from steadybench.judge.identity import (
    arguments,
    other_settings,
    same_arguments,
    same_device,
    without_paths,
)
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.model.versions import other_versions

_LONGEST_VALUE = 120
_HASH = re.compile("[0-9a-f]{7,}")
# All that `result_differences` looks at.
_SETUP = attrgetter(
    "host", "info.suite_version", "device", "evidence", "settings", "command", "env"
)


def run_differences(old: Run, new: Run) -> list[str]:
    """Each as "what old → new". A fact that either run did not record is not a difference."""
    facts = {
        "host": (_host(old), _host(new)),
        "driver": (old.driver, new.driver),
        "devices": (_devices(old), _devices(new)),
        "CPU set": (",".join(map(str, old.cpus)), ",".join(map(str, new.cpus))),
    }
    return [_moved(what, *pair) for what, pair in facts.items() if _differ(*pair)] + _variables(
        old.env, new.env
    )


def result_differences(old: Result, new: Result) -> list[str]:
    if _SETUP(old) == _SETUP(new):
        return []
    found = [_moved("host", old.host, new.host)] if _differ(old.host, new.host) else []
    versions = old.info.suite_version, new.info.suite_version
    if _differ(*versions) and not _is_one_commit(*versions):
        found.append(_moved("suite version", *(_short(version) for version in versions)))
    if not same_device(old, new):
        found.append(device_difference(old, new))
    found += (_moved(*library) for library in other_versions(old, new))
    return found + launch_differences(old, new) + _variables(old.env, new.env)


def device_difference(old: Result, new: Result) -> str:
    return _moved("device", old.device, new.device)


def launch_differences(old: Result, new: Result) -> list[str]:
    """In the settings that the program reported, and in its arguments."""
    found = [_moved(name, *values) for name, values in other_settings(old, new).items()]
    return found if same_arguments(old.command, new.command) else [*found, _arguments(old, new)]


def _arguments(old: Result, new: Result) -> str:
    """Only the arguments that differ, unless it is their order."""
    before, after = _options(old), _options(new)
    gone, added = Counter(before) - Counter(after), Counter(after) - Counter(before)
    if gone or added:
        before, after = list(gone), list(added)
    return _moved("arguments", " ".join(before) or "(none)", " ".join(after) or "(none)")


def _options(result: Result) -> list[str]:
    """The arguments, with a value joined to the option before it."""
    options: list[str] = []
    takes_value = False
    for word in arguments(result.command):
        if takes_value and not word.startswith("-"):
            options[-1] += f" {shlex.quote(word)}"
        else:
            options.append(shlex.quote(word))
        takes_value = word.startswith("-") and "=" not in word
    return options


def _variables(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    if old == new:
        return []
    values = {name: (old.get(name, "(unset)"), new.get(name, "(unset)")) for name in {*old, *new}}
    return [
        _moved(f"variable {name}", before, after)
        for name, (before, after) in sorted(values.items())
        if without_paths(before) != without_paths(after)
    ]


def _host(run: Run) -> str:
    """A merged run has none of its own; each of its results has one."""
    return "" if run.merged else run.former_machine or run.machine


def _devices(run: Run) -> str:
    return ", ".join(sorted({device.name for device in run.devices}))


def _differ(old: str, new: str) -> bool:
    return bool(old and new and old != new)


def _is_one_commit(one: str, other: str) -> bool:
    """A hash may be written in several lengths."""
    short, long = sorted((one, other), key=len)
    return bool(_HASH.fullmatch(short)) and long.startswith(short)


def _short(version: str) -> str:
    return version[:12] if len(version) == 40 else version


def _moved(what: str, old: str, new: str) -> str:
    old, new = (v if len(v) <= _LONGEST_VALUE else f"{v[:_LONGEST_VALUE]}..." for v in (old, new))
    return f"{what} {old} → {new}"
