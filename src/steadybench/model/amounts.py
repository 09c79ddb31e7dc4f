"""Named amounts of one iteration or launch, such as a kernel's time, and how two sides differ."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct, structs

Kind = Literal["kernel", "copy", "call", "function", "memory", "start", "total"]
# The kinds that a total is made of. Where an observer did not see one of these, there was none.
PARTS = ("kernel", "copy", "call", "function")

NANOSECONDS, INSTRUCTIONS, BYTES = "ns", "instr", "B"
# Of one run of a kernel or copy, where a program repeats its work for a time and not a count.
NANOSECONDS_EACH = "ns/launch"
COSTS = (NANOSECONDS, NANOSECONDS_EACH, INSTRUCTIONS, "cycles")
COUNTS = {"launches": "launch", "copies": "copy", "waits": "wait", "calls": "call"}  # and singulars

# Of each kind of part, the cheaper ones beyond these are left out of a stored result.
MOST_FUNCTIONS, MOST_STORED = 60, 300
_CALLED_FROM = " from "
OTHERS = ""  # the name under which the greatest cost of those is stored

_GREATEST = 1e30  # so that no square overflows
_Size = Annotated[float, Meta(ge=0, le=_GREATEST)]


class Item(NamedTuple):
    kind: Kind
    name: str
    unit: str


Amounts = Mapping[Item, float]  # of one launch

START_UP, SET_UP, FIRST_CALL = (
    Item("start", name, NANOSECONDS) for name in ("start-up", "set-up", "first call")
)
HOST_MEMORY = Item("memory", "host", BYTES)
COUNTED = Item("total", "instructions", INSTRUCTIONS)
# The amount behind each metric of the device.
DEVICE_METRICS = {
    "device_time": Item("total", "device_time", NANOSECONDS),
    "device_memory": Item("memory", "device", BYTES),
    "launches": Item("total", "launches", "launches"),
    "waits": Item("total", "waits", "waits"),
    "copied": Item("total", "copied", BYTES),
}
DEVICE_TIME, DEVICE_MEMORY = DEVICE_METRICS["device_time"], DEVICE_METRICS["device_memory"]


class Amount(Struct, frozen=True):
    kind: Kind
    name: str
    unit: str
    values: Annotated[
        tuple[_Size, ...], Meta(min_length=1)
    ]  # one for each launch that was observed

    @property
    def item(self) -> Item:
        return Item(self.kind, self.name, self.unit)


class Cause(Struct, frozen=True):
    """An amount that differs. A side's is None if it was among those too small to store."""

    kind: Kind
    name: str
    base: float | None
    new: float | None
    unit: str
    interval: tuple[float, float] | None  # of new / base - 1; None if exact, or without a base

    def to_json(self) -> dict[str, Any]:
        return structs.asdict(self) | {"interval": self.interval and list(self.interval)}


def python_call(callee: str, caller: str) -> Item:
    """As "sorted from merge (lists.py)"."""
    return Item("call", callee + _CALLED_FROM + caller, "calls")


def callee_and_caller(name: str) -> tuple[str, str]:
    """Of a call's name, without the file. Only a `python_call` has a caller."""
    callee, _, caller = name.partition(_CALLED_FROM)
    return callee, caller.partition(" (")[0]


def gathered(launches: Sequence[Amounts]) -> tuple[Amount, ...]:
    """Those of one observer. What a program reports and cannot be true counts as 0."""

    def values(item: Item) -> Iterable[float]:
        seen = (one for one in launches if item in one or item.kind in PARTS)
        sizes = (one.get(item, 0.0) for one in seen)
        return (size if 0 <= size <= _GREATEST else 0.0 for size in sizes)

    items = dict.fromkeys(item for one in launches for item in one)
    return tuple(Amount(*item, tuple(values(item))) for item in items)


def for_storing(amounts: Sequence[Amount]) -> tuple[Amount, ...]:
    """Without the cheapest parts of a kind that has many, and with costs to seven digits."""
    by_kind = defaultdict(list)
    for one in amounts:
        if one.unit in COSTS and one.kind in PARTS:
            by_kind[one.kind].append(one)
    left_out, bounds = set[tuple[str, str]](), []
    for kind, own in by_kind.items():
        most = MOST_FUNCTIONS if kind == "function" else MOST_STORED
        if rest := sorted(own, key=lambda one: -max(one.values))[most:]:
            left_out |= {(one.kind, one.name) for one in rest}
            bounds.append(structs.replace(rest[0], name=OTHERS, values=(max(rest[0].values),)))
    kept = [one for one in amounts if (one.kind, one.name) not in left_out]
    return tuple(map(_rounded, [*kept, *bounds]))


def _rounded(amount: Amount) -> Amount:
    if amount.unit not in (NANOSECONDS, NANOSECONDS_EACH):
        return amount
    return structs.replace(amount, values=tuple(float(f"{v:.7g}") for v in amount.values))
