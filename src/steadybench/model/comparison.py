"""Verdicts on a run: against its history, or against another variant measured beside it."""

import math
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct, structs

from steadybench.model.amounts import Cause
from steadybench.model.benchmark import Parameters
from steadybench.model.method_settings import CLOCK, COLD_L2
from steadybench.model.notes.upgrading import Upgrading
from steadybench.model.profile import Profile
from steadybench.model.rates import Rate, Work, rate_fields, rates_of
from steadybench.model.result import Key, Result
from steadybench.model.run import Instant, Run
from steadybench.model.versions import other_versions, versions_in

DEFAULT_THRESHOLD = 0.02
COUNT_THRESHOLD = 0.001  # in its place, for instructions that are counted side by side
WINDOW = 30  # the runs that a verdict against history rests on

Verdict = Literal[
    "regressed",
    "improved",
    "unchanged",
    "inconclusive",
    "noisy",
    "failed",
    "skipped",
    "missing",
    "new",
    "incomparable",
]
Method = Literal["lockstep", "sliced", "by-case", "alternate", "in-turn"]
JUDGED = ("regressed", "improved", "unchanged", "inconclusive", "noisy")


class OpenSince(Struct, frozen=True):
    """The first bad run of a regression that is neither fixed nor accepted."""

    commit: str | None
    date: Instant


class Row(Struct, frozen=True, kw_only=True, omit_defaults=True):
    baseline: str
    suite: str
    label: str
    verdict: Verdict
    unit: str = ""  # of `new`, and of `base` unless `base_unit` is given
    base_unit: str | None = None  # only where the two do not convert
    lower_is_better: bool = True
    base: float | None = None
    new: float | None = None
    change: float | None = None  # new / base - 1
    interval: tuple[float, float] | None = None  # of the change
    resolution: float | None = None  # the smallest change that would have been flagged
    notes: tuple[str, ...] = ()
    causes: tuple[Cause, ...] = ()  # greatest first
    group: str = ""
    benchmark: str = ""  # the name of the benchmark that gave it, where that is not the label
    pairs: int | None = None
    method: Method | None = None
    clock: str | None = None  # "host" or "device", where the program says which timed `new`
    variant: str | None = None  # the side of `ab`, or the implementation, that `new` is of
    case: str = ""  # of an implementation against the first, its `baseline`: their shared label
    work: Work | None = None  # of one call of `new`
    parameters: Parameters = {}
    sweep: str = ""
    open_since: OpenSince | None = None
    open_change: float | None = None  # the open regression's size: the level now over that before
    open_steps: int = 0  # how many open changes make up `open_change`; `open_since` is the first
    open_event: str = ""  # the id under which `changes` lists it
    open_on_baseline: bool = False  # it is the baseline's regression, and no fault of this run
    accepted: bool = False  # a regression that was accepted, which fails nothing
    machine_change: float | None = None  # how far the reference itself moved

    @property
    def key(self) -> Key:
        return self.suite, self.label

    @property
    def names(self) -> tuple[str, ...]:
        return self.label, self.benchmark or self.label

    @property
    def rates(self) -> list[Rate]:
        return rates_of(self.work, self.new, self.unit)

    @property
    def speedup(self) -> float | None:
        """Above 1 is better, whichever way the unit points: half the time is 2."""
        return self.as_speedup(self.change)

    def as_speedup(self, change: float | None) -> float | None:
        if change is None or not -1 < change < math.inf:
            return None
        return 1 / (1 + change) if self.lower_is_better else 1 + change

    @property
    def is_open(self) -> bool:
        """Whether the run's own history has an open regression here."""
        return self.open_since is not None and not self.open_on_baseline

    @property
    def starts_anew(self) -> bool:
        """Whether it is incomparable because another release measured its baseline."""
        return self.verdict == "incomparable" and any(
            map(Upgrading.OTHER_METHOD.is_kind_of, self.notes)
        )

    @property
    def outcome(self) -> str:
        """The verdict as a gate or a list of news takes it."""
        return "accepted" if self.accepted else self.verdict

    def to_json(self) -> dict[str, Any]:
        fields = structs.asdict(self) | {"causes": [one.to_json() for one in self.causes]}
        del fields["work"]
        fields |= rate_fields(self.rates) | {"speedup": self.speedup}
        if since := self.open_since:
            fields["open_since"] = {"commit": since.commit, "date": since.date.isoformat()}
        return {k: list(v) if isinstance(v, tuple) else v for k, v in fields.items()}


class Comparison(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`rows` holds a row per benchmark and baseline; with no baseline, only those over a limit."""

    run: Run  # the side being judged
    rows: tuple[Row, ...] = ()
    versus: tuple[Row, ...] = ()  # each implementation in `run` against its case's first
    threshold: float = DEFAULT_THRESHOLD
    notes: tuple[str, ...] = ()
    base_run: Run | None = None  # from `ab`: the other side
    further_runs: tuple[Run, ...] = ()  # from `ab` with several new sides: those after `run`
    differences: tuple[str, ...] = ()  # from `ab`: what differs between the sides' plans
    of_commands: bool = False  # from `time`: each side is a command, which its labels name
    profiles: tuple[Profile, ...] = ()  # from `ab --profile`; their stacks are stored apart

    @property
    def new_runs(self) -> tuple[Run, ...]:
        """Each side that is judged. A row's `variant` is that of its run."""
        return self.run, *self.further_runs

    @property
    def all_differences(self) -> list[str]:
        """`differences`, and what only the sides' results show: devices, versions and clocks."""
        bases = {one.key: one for one in self.base_run.results} if self.base_run else {}
        shown = (
            f"{run.variant}: " * bool(self.further_runs) + f"{what}: {before} → {after}"
            for run in self.new_runs
            for new in run.results
            if new.key in bases
            for what, before, after in _between(bases[new.key], new)
        )
        return list(dict.fromkeys([*self.differences, *shown]))

    @property
    def results(self) -> list[Result]:
        """Of each side that is judged."""
        return [result for run in self.new_runs for result in run.results]

    @property
    def measured_nothing(self) -> bool:
        """A shard is exempt, since its share of a run may be empty."""
        return self.run.shard is None and not any(one.status == "ok" for one in self.results)

    @property
    def judged_nothing(self) -> bool:
        return not any(row.verdict in JUDGED for row in self.rows)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.run.name,
            "threshold": self.threshold,
            "notes": list(self.notes),
            "differences": self.all_differences,
            "device_names": sorted({result.device for result in self.results} - {""}),
            "versions": versions_in(self.results),
            "rows": [row.to_json() for row in (*self.versus, *self.rows)],
            "profiles": [profile.to_json() for profile in self.profiles],
        }


def _between(base: Result, new: Result) -> Iterator[tuple[str, str, str]]:
    facts = {name: (base.settings.get(name), new.settings.get(name)) for name in (CLOCK, COLD_L2)}
    for what, (before, after) in {"device": (base.device, new.device), **facts}.items():
        if before and after and before != after:
            yield what, before, after
    # `differences` has the path of another interpreter under the bare name.
    for name, before, after in other_versions(base, new):
        yield f"{name} version", before, after
