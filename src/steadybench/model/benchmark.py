"""What to measure: a command, how to launch it and how to read it."""

import os
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, Literal

from msgspec import Struct, structs

from steadybench.model.amounts import DEVICE_METRICS
from steadybench.model.secrets import masked_name

BUILTIN_SUITE = "builtin"

Parameters = dict[str, str | int | float | bool]
# The CPUs that a program gets without --cpus: all of ours, one memory node's, or a few quiet ones.
Cores = Literal["all", "node", "few"]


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


class Launch(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How to start a program. Of the environment, only `env` is stored."""

    command: tuple[str, ...] = ()
    env: dict[str, str] = {}
    prepend: dict[str, tuple[str, ...]] = {}  # folders to put first in PATH-like variables
    unset: tuple[str, ...] = ()  # patterns of inherited variables to leave out
    secrets: tuple[str, ...] = ()  # those that a variant's `vars` filled in, wherever they stand
    cwd: str | None = None
    cores: Cores = "all"
    prepare: tuple[tuple[str, ...], ...] = ()  # commands run once, untimed, before the first launch
    prepare_each: bool = False  # for each side, even where all are prepared alike
    warmup: int = 0  # untimed launches before the first
    before: tuple[tuple[str, ...], ...] = ()  # untimed commands before each launch
    after: tuple[tuple[str, ...], ...] = ()  # and after each
    cleanup: tuple[tuple[str, ...], ...] = ()  # and after the last
    excused_statuses: tuple[int, ...] = ()  # exit statuses that are no failure
    stdin: str | None = None  # a file that each launch reads
    stdout: str | None = None  # unless it is to be read: "pipe", "null", "inherit", or a file
    record_peak_rss: bool = False  # whatever its metrics
    record_usage: bool = False  # in its results' `usage`
    timeout: float | None = None
    slice: bool | None = (
        None  # True: freeze and thaw it from outside; False: never two alive at once
    )
    # Whether it has many cases, each of which gets little time. None: if its format has the flags.
    brief: bool | None = None
    # If its cases may name implementations when they are set up: what those may be called.
    versus: tuple[str, ...] = ()

    def environment(self, inherited: Mapping[str, str] = os.environ) -> dict[str, str]:
        """The whole environment of a launch."""
        variables = dict(inherited)
        for pattern in self.unset:
            variables = {k: v for k, v in variables.items() if not fnmatchcase(k, pattern)}
        variables |= self.env
        for name, folders in self.prepend.items():
            variables[name] = os.pathsep.join(filter(None, [*folders, variables.get(name)]))
        return variables


class Interpretation(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How a program's output becomes results."""

    format: str = "wall"
    output: str | None = None  # a file, relative to `cwd`, to read in place of standard output
    pattern: str | None = None
    last_match: bool = False  # `pattern` may match often; the last match is the value
    max_drift: float | None = None  # for `gromacs`: the most energy drift of a valid simulation
    case: str | None = None  # for `serve`: the one case meant, of those that the program lists
    columns: dict[str, tuple[str, ...]] = {}  # for `csv`: the headings of each role, such as label
    metrics: tuple[str, ...] = ()  # a series each; the first keeps the label. Empty: the usual one
    is_metric_unusual: bool = False  # --metric has put another in the first one's place
    skips_first: bool = False  # --metric has chosen only later ones, which keep their labels
    scale: float = 1.0  # turns a printed value into `unit`
    unit: str | None = None
    lower_is_better: bool | None = None
    label: str | None = None  # template; "{label}" is the label that the program printed
    keep: str | None = None  # regex: results whose label does not match are dropped

    @property
    def metric(self) -> str | None:
        return self.metrics[0] if self.metrics else None

    @property
    def timed_metrics(self) -> tuple[str, ...]:
        """Those that timed launches give, where "" is the usual one."""
        chosen = self.metrics[self.skips_first :] or [""]
        return tuple(one for one in chosen if one not in DEVICE_METRICS)

    @property
    def traced_metrics(self) -> tuple[str, ...]:
        return tuple(one for one in self.metrics[self.skips_first :] if one in DEVICE_METRICS)


class Criteria(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How results are judged."""

    threshold: float | None = None
    spread: float | None = None  # relative spread between launches that counts as converged
    limit: tuple[float, str] | None = None  # a hard bound on the first metric, and its unit
    former_labels: tuple[str, ...] = ()  # older labels of the same measurement


class Tree(Struct, frozen=True):
    """A checkout that a side must take its code from, in place of the user's own files."""

    path: str
    origin: str  # the root of the user's working tree; empty for a bare repository
    differing: tuple[str, ...] = ()  # the files in which the two differ, from their roots


class Use(Struct, frozen=True):
    """A layer that a side puts under a benchmark, such as an adapter."""

    choice: str  # which one
    files: str  # a regular expression: a benchmark that uses it loads such a file


class Proof(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What must serve a benchmark, and what was seen to before any timed launch."""

    through_adapter: bool = False  # it reaches its device through a Unified Runtime adapter
    on_level_zero: bool = False  # or through Level Zero's loader itself
    needs_gpu: bool = False  # skipped where a driver runs with no device
    uses: dict[str, Use] = {}  # by the layer's name
    min_driver: str | None = None  # skipped on a driver older than this
    evidence: dict[str, str] = {}  # adapter, platform, device, preload
    trees: tuple[Tree, ...] = ()
    # With either, the benchmark gets its result without being run.
    skip: str | None = None
    error: str | None = None


class Benchmark(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One command that gives one or more results."""

    suite: str
    name: str
    launch: Launch = Launch()
    interpretation: Interpretation = Interpretation()
    criteria: Criteria = Criteria()
    proof: Proof = Proof()
    info: Info = Info()
    parameters: Parameters = {}  # its values of a matrix
    sweep: str = ""  # the same for the benchmarks of one matrix

    @property
    def key(self) -> tuple[str, str]:
        """As its results have it, so without a secret."""
        return masked_name(self.suite), masked_name(self.name)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def serves(self) -> bool:
        return self.interpretation.format == "serve"

    def changed(self, **fields: Any) -> "Benchmark":
        """A copy with other values for some fields, its own or those of its parts."""
        for name in ("launch", "interpretation", "criteria", "proof"):
            part = fields.get(name, getattr(self, name))
            own = {key: fields.pop(key) for key in part.__struct_fields__ if key in fields}
            fields[name] = structs.replace(part, **own)
        return structs.replace(self, **fields)
