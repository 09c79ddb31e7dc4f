"""A run: every outcome of one measuring job, and where it came from."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Annotated, Any, TypeVar

from msgspec import Meta, Struct, structs, to_builtins

from steadybench.model.benchmark import BUILTIN_SUITE
from steadybench.model.hardware import WITHOUT_GPU, Device
from steadybench.model.reference import Pin
from steadybench.model.result import COUNTED_BY, Key, Result
from steadybench.model.secrets import masked
from steadybench.model.selection import selects

Instant = Annotated[datetime, Meta(tz=True)]
T = TypeVar("T")


class Commit(Struct, frozen=True, kw_only=True, omit_defaults=True):
    hash: str
    repository: str = ""  # a web address, or "owner/name" on GitHub
    # How many commits lead up to it. It grows along every line of history, so it orders runs
    # without the repository at hand. None where git cannot tell, as in a shallow clone.
    position: int | None = None
    dirty: bool = False


class Selection(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a run was asked to measure. What this leaves out is not missing from the run."""

    filter: str | None = None
    preset: str | None = None
    count: str | None = None  # how instructions were counted beside the timings, if they were
    metrics: tuple[str, ...] = ()  # those of --metric, in place of the benchmarks' own
    suites: tuple[str, ...] = ()  # empty: any suite
    backends: tuple[str, ...] = ()  # of the built-in suite; empty: any
    left_out: tuple[Key, ...] = ()  # benchmarks that a preset, rule or shard excluded by name
    left_out_suites: tuple[str, ...] = ()  # such as those of another preset
    elsewhere: tuple[Key, ...] = ()  # those of `left_out` that were given to other shards
    assigned: tuple[Key, ...] = ()  # the benchmarks that were given to this shard

    def test(self) -> Callable[[Result], bool]:
        """A function that says whether the run should have had a result like the given one."""
        left_out = set(self.left_out)

        def covers(result: Result) -> bool:
            if self.suites and result.suite not in self.suites:
                return False
            if result.evidence.get(COUNTED_BY, self.count) != self.count:
                return False
            backend = result.label.partition(" ")[0]
            if self.backends and result.suite == BUILTIN_SUITE and backend not in self.backends:
                return False
            if result.benchmark_key in left_out or result.suite in self.left_out_suites:
                return False
            return selects(self.filter, result)

        return covers


class Shard(Struct, frozen=True):
    index: int  # from 1
    count: int


class InRange(Struct, frozen=True, kw_only=True):
    """Marks a run of `run --ref A..B`, whose own date is that of its commit."""

    measured: Instant
    setup: str  # a digest of what was asked for: with the same, its commit is not measured again


class Run(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    date: Instant
    machine: str
    results: tuple[Result, ...]
    former_machine: str = ""  # where `machine` was declared to succeed the one that measured it
    id: str = ""  # unique among the runs of one name
    variant: str | None = None  # in an A/B comparison, the name of its side
    commit: Commit | None = None
    reference: Pin | None = None
    in_range: InRange | None = None
    selection: Selection = Selection()
    shard: Shard | None = None
    merged: tuple[str, ...] = ()  # the ids of the shards that it was joined from, by index
    env: dict[str, str] = {}  # from --env and the variant; never the inherited environment
    cpus: tuple[int, ...] = ()
    driver: str = ""
    devices: tuple[Device, ...] = ()
    platform: dict[str, str] = {}
    evidence: dict[str, str] = {}
    notes: tuple[str, ...] = ()
    baselines: tuple[str, ...] = ()  # the names that it was compared with when it was measured

    def __post_init__(self) -> None:
        # Now and not only when it is stored, or its secrets would differ from its history's.
        if self.env:
            structs.force_setattr(self, "env", masked(self.env, inherited=False, field="env"))

    @property
    def position(self) -> int | None:
        return self.commit.position if self.commit else None

    @property
    def without_gpu(self) -> str | None:
        """If it has host costs, the family of GPUs that the driver stood in for."""
        return self.evidence.get(WITHOUT_GPU)

    def machine_of(self, result: Result) -> str:
        """The machine whose history a result belongs to: in a merged run, that of its shard."""
        return result.host if self.merged and result.host else self.machine

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = to_builtins(self, enc_hook=str)
        # An older file's output is searched only here, where it is shown, since that takes time.
        results = (
            structs.replace(one, output=masked(one.output, field="output")) for one in self.results
        )
        return fields | {"results": [result.to_json() for result in results]}


def in_history_order(
    items: Iterable[T], date: Callable[[T], datetime], position: Callable[[T], int | None]
) -> list[T]:
    """Oldest first: by commit among the items that know their position, otherwise by date."""
    by_date = sorted(items, key=date)
    placed = [item for item in by_date if position(item) is not None]
    by_commit = iter(sorted(placed, key=lambda item: position(item) or 0))
    return [item if position(item) is None else next(by_commit) for item in by_date]


def runs_in_order(runs: Iterable[Run]) -> list[Run]:
    return in_history_order(runs, lambda run: run.date, lambda run: run.position)


def window_of(runs: Sequence[Run], new: Run, window: int) -> list[Run]:
    """The latest runs. Those of the new run's machine come first; others can tell the noise."""
    by_claim = sorted(range(len(runs)), key=lambda at: (runs[at].machine == new.machine, at))
    return [runs[at] for at in sorted(by_claim[-window:])]
