"""The same case through several API layers, and what each adds to the one at the bottom."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct, to_builtins

from steadybench.model.result import Result
from steadybench.model.units import conversion

LAYERS = ("SYCL", "OFFLOAD", "UR", "L0", "CUDA", "OpenCL")  # from the top down
LAYER_LEGEND = "In brackets: the extra cost over the lowest layer beneath."
_ADAPTERS = {"L0": "level_zero", "CUDA": "cuda", "OpenCL": "opencl"}  # of the native layers


class LayerValue(Struct, frozen=True, kw_only=True):
    layer: str
    label: str
    value: float
    # The extra cost over the case's `reference`, as a fraction. None for the reference itself,
    # and for a layer that does not run on top of it.
    overhead: float | None


class LayerCase(Struct, frozen=True, kw_only=True):
    suite: str
    case: str
    unit: str
    reference: str | None  # the lowest layer of the stack, where there is a stack
    values: tuple[LayerValue, ...]

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = to_builtins(self)
        return fields


def layer_overheads(results: Iterable[Result]) -> list[LayerCase]:
    """Every case that was measured through two layers or more."""
    groups = defaultdict(list)
    for result in results:
        if result.status == "ok" and result.info.group and _layer(result):
            groups[result.suite, result.info.group].append(result)
    return [
        _case(name, members)
        for group in groups.values()
        for name, members in _cases(group).items()
        if len({_layer(result) for result in members}) > 1
    ]


def layer_columns(cases: Iterable[LayerCase]) -> list[str]:
    """The layers that occur, from the top down."""
    names = sorted({entry.layer for case in cases for entry in case.values})
    return [name for layer in LAYERS for name in names if name.startswith(layer)]


def _layer(result: Result) -> str:
    return next((layer for layer in LAYERS if layer in result.info.tags), "")


def _column(result: Result) -> str:
    """The layer, or a flavour of it that the label's first word ends in, as `x_syclpreview`."""
    layer, flavour = _layer(result), result.label.partition(" ")[0].rpartition("_")[2].upper()
    return flavour if flavour.startswith(layer) else layer


def _cases(group: Sequence[Result]) -> dict[str, list[Result]]:
    """A group with one result a layer is one case; in any other, labels tell the cases apart.

    Labels of one case differ only in their first word, which names the program or back end.
    """
    first = group[0]
    group = [result for result in group if conversion(result.unit, first.unit)]
    if len({_column(result) for result in group}) == len(group):
        return {first.info.group: group}
    cases: dict[str, dict[str, Result]] = defaultdict(dict)
    for result in group:
        case = result.label.partition(" ")[2] or result.label
        cases[case].setdefault(_column(result), result)
    return {name: list(members.values()) for name, members in cases.items()}


def _case(name: str, members: Sequence[Result]) -> LayerCase:
    members = sorted(members, key=lambda result: (LAYERS.index(_layer(result)), _column(result)))
    top = members[0]
    values = {m.label: (m.value or 0.0) * (conversion(m.unit, top.unit) or 1.0) for m in members}
    reference = next((m for m in reversed(members) if _runs_on(top, m)), None)

    def overhead(result: Result) -> float | None:
        if reference is None or not _runs_on(result, reference):
            return None
        upper, lower = values[result.label], values[reference.label]
        if min(upper, lower) <= 0:
            return None
        return upper / lower - 1 if result.lower_is_better else lower / upper - 1

    return LayerCase(
        suite=top.suite,
        case=name,
        unit=top.unit,
        reference=_column(reference) if reference else None,
        values=tuple(
            LayerValue(layer=_column(m), label=m.label, value=values[m.label], overhead=overhead(m))
            for m in members
        ),
    )


def _runs_on(upper: Result, lower: Result) -> bool:
    """Whether `upper` is built on `lower`, as far as the evidence of both allows."""
    high, low = _layer(upper), _layer(lower)
    devices = {result.evidence.get("device") for result in (upper, lower)} - {None}
    if high in _ADAPTERS or len(devices) > 1:
        return False
    if low not in _ADAPTERS:
        return (high, low) == ("SYCL", "UR")
    adapter = upper.evidence.get("adapter", "").lower()
    named = {layer for layer, prefix in _ADAPTERS.items() if adapter.startswith(prefix)}
    return not named or low in named
