"""What to measure: a command, how to launch it and how to read it."""

import os
from collections.abc import Mapping
from fnmatch import fnmatchcase

from msgspec import Struct

BUILTIN_SUITE = "builtin"

Parameters = dict[str, str | int | float | bool]


class Info(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What reports and charts say about a benchmark. It is stored with each result."""

    group: str = ""
    tags: tuple[str, ...] = ()
    display_name: str = ""
    description: str = ""
    notes: str = ""
    unstable: str = ""  # the reason, if its values are known to be erratic
    range_min: float | None = None
    range_max: float | None = None
    suite_url: str = ""
    suite_version: str = ""


class Benchmark(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One command that gives one or more results."""

    suite: str
    name: str
    command: tuple[str, ...]
    info: Info = Info()

    # Launching. Of the environment, only `env` is stored.
    env: dict[str, str] = {}
    prepend: dict[str, tuple[str, ...]] = {}  # folders to put first in PATH-like variables
    unset: tuple[str, ...] = ()  # patterns of inherited variables to leave out
    cwd: str | None = None
    prepare: tuple[tuple[str, ...], ...] = ()  # commands run once, untimed, before the first launch
    timeout: float | None = None

    # Reading.
    format: str = "wall"
    output: str | None = None  # a file, relative to `cwd`, to read in place of standard output
    pattern: str | None = None
    last_match: bool = False  # `pattern` may match often; the last match is the value
    scale: float = 1.0  # turns a printed value into `unit`
    unit: str | None = None
    lower_is_better: bool | None = None
    label: str | None = None  # template; "{label}" is the label that the program printed
    metric: str | None = None  # which of the figures that a format has is the value
    max_drift: float | None = None  # for `gromacs`: the most energy drift of a valid simulation
    case: str | None = None  # for `serve`: the one case meant, of those that the program lists
    keep: str | None = None  # regex: results whose label does not match are dropped

    # Judging.
    threshold: float | None = None
    spread: float | None = None  # relative spread between launches that counts as settled
    slice: bool = False
    former_labels: tuple[str, ...] = ()  # older labels of the same measurement
    evidence: dict[str, str] = {}  # what was seen to serve it: adapter, platform, device, preload
    through_adapter: bool = False  # it reaches its device through a Unified Runtime adapter
    min_driver: str | None = None  # skipped on a driver older than this

    # Known before any launch; such a benchmark gets its result without being run.
    skip: str | None = None
    error: str | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.suite, self.name

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """The whole environment of a launch."""
        variables = dict(inherited)
        for pattern in self.unset:
            variables = {k: v for k, v in variables.items() if not fnmatchcase(k, pattern)}
        variables |= self.env
        for name, folders in self.prepend.items():
            variables[name] = os.pathsep.join(filter(None, [*folders, variables.get(name)]))
        return variables
