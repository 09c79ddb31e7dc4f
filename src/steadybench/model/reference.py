"""A pinned build that is measured beside a run, so that what the machine did cancels."""

from typing import Any

from msgspec import Struct

from steadybench.model.benchmark import Benchmark
from steadybench.model.result import Key


class Pin(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Which build it was. It is stored with the run."""

    name: str
    id: str  # changes whenever the pin is moved
    variant: dict[str, Any] = {}  # only this machine's own record of it is ever planned again
    programs: dict[str, str] = {}  # each program's hash, by its path


class Link(Struct, frozen=True):
    """Where a pin stands in a result's history: see `Result.reference_scale`."""

    line: str
    scale: float = 1.0


class Reference(Struct, frozen=True, kw_only=True):
    pin: Pin
    benchmarks: tuple[Benchmark, ...]
    links: dict[Key, Link] = {}  # of the results that were last measured beside this pin
