"""Where a benchmark spends its time or its instructions, on one side or on two."""

from collections import defaultdict
from typing import Any, Literal, NamedTuple

from msgspec import Struct, structs

from steadybench.model.amounts import Amounts, Item, Kind
from steadybench.model.run import Instant

# Native functions, Python's functions, kernels and copies, or functions by their instructions.
Source = Literal["cpu", "python", "device", "instructions"]


class Frame(NamedTuple):
    name: str  # "[libfoo.so]" for code without a symbol
    module: str  # the program or library, or "kernel"


class Sampled(NamedTuple):
    """One launch. Whole stacks are dear to sample, so `own` has many more samples behind it."""

    own: dict[Frame, float]  # each function's cost without its callees
    stacks: dict[tuple[Frame, ...], float]  # outermost frame first

    def amounts(self, unit: str) -> Amounts:
        """Functions go by name alone, since the sides' files may be named differently."""
        amounts = defaultdict(float, {Item("total", "samples", unit): sum(self.own.values())})
        for frame, cost in self.own.items():
            amounts[Item("function", frame.name, unit)] += cost
        return amounts

    def scaled(self, factor: float) -> "Sampled":
        return Sampled(
            {frame: cost * factor for frame, cost in self.own.items()},
            {stack: cost * factor for stack, cost in self.stacks.items()},
        )


class Stack(NamedTuple):
    frames: tuple[int, ...]  # places in `Profile.frames`, outermost first
    new: float
    base: float = 0.0


class Function(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A row of a profile: a function's cost without its callees', or a kernel's or a copy's."""

    name: str
    module: str
    caller: str  # the one through which it gained most, or with one side cost most
    new: float
    base: float | None = None
    gain: float | None = None  # as a fraction of the base side's whole cost
    interval: tuple[float, float] | None = None  # of the gain
    kind: Kind = "function"
    unit: str = ""  # only of an amount that is no cost, such as memory, and so has no gain
    new_count: float | None = None  # of its calls or launches, where those were counted
    base_count: float | None = None


class Profile(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Costs are in `unit` for each launch, or for each iteration of a served case."""

    name: str
    date: Instant
    suite: str
    label: str
    source: Source = "cpu"
    unit: str  # "ns", "cycles" or "instr"
    per: str  # "launch" or "iteration"
    launches: int  # of each side
    new: float  # the whole cost
    base: float | None = None
    sides: str = ""  # what was profiled, in words
    variant: str | None = None  # from `ab --profile`: the side that `new` is of
    functions: tuple[Function, ...] = ()  # by gain, or with one side by cost
    notes: tuple[str, ...] = ()
    graph: str = ""  # the flame graph's file, relative to the results folder
    frames: tuple[Frame, ...] = ()
    stacks: tuple[Stack, ...] = ()

    def __post_init__(self) -> None:
        known = range(len(self.frames))
        if not all(place in known for stack in self.stacks for place in stack.frames):
            raise ValueError("a stack names a frame that is not listed")
        if self.new <= 0 or (self.base is not None and self.base <= 0):
            raise ValueError("a profile's whole cost must be above 0")

    @property
    def is_sampled(self) -> bool:
        """Otherwise its amounts were counted or traced, and its graph has one level."""
        return self.source in ("cpu", "python")

    def without_stacks(self) -> "Profile":
        return structs.replace(self, frames=(), stacks=())

    def to_json(self) -> dict[str, Any]:
        fields = {k: v for k, v in structs.asdict(self).items() if k not in ("frames", "stacks")}
        functions = [structs.asdict(function) for function in self.functions]
        return fields | {"date": self.date.isoformat(), "functions": functions}
