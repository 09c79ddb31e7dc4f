"""What makes a reading one measurement and not another: its name and its parameters."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import structs

from steadybench.formats.numbers import AmbiguousNumber, as_text, optional_number
from steadybench.formats.reading import Reading
from steadybench.model.benchmark import Parameters
from steadybench.model.errors import FormatError
from steadybench.model.metrics import median
from steadybench.model.units import conversion

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,14})\.[0-9]{1,20}")


def subject(name: str, parameters: Mapping[str, object] | None = None, **known: Any) -> Reading:
    """A reading that has no outcome yet. Its label depends on nothing else in the output."""
    values = typed(parameters or {})
    label = " ".join([name, *(f"{key}={value}" for key, value in values.items())]).strip()
    sweep = name if values or known.get("settings") else ""
    return Reading(label=label or None, parameters=values, sweep=sweep, **known)


def typed(parameters: Mapping[str, object]) -> Parameters:
    """Numbers as numbers, so that they sort, and so that "8" and 8.0 are one value."""
    texts = ((key, as_text(value)) for key, value in parameters.items())
    return {key: _typed(text) for key, text in texts if text}


def _typed(text: str) -> str | int | float:
    if isinstance(text, AmbiguousNumber):
        raise FormatError(f"{text.place}: {text.problem}")
    if _WHOLE.fullmatch(whole := re.sub(r"\.0++$", "", text)):
        return int(whole)
    # "3.10" is a version, and 17 digits are how C++ prints 0.1.
    if _DECIMAL.fullmatch(text) and not text.endswith("0"):
        return float(as_text(optional_number(text)))
    return text


def told_apart(readings: Sequence[Reading], facts: Sequence[Mapping[str, str]]) -> list[Reading]:
    """The last resort for a label that readings share: it gains the facts in which they differ."""
    seen: dict[tuple[str | None, str], set[str]] = {}
    for reading, known in zip(readings, facts, strict=True):
        for name, value in known.items():
            seen.setdefault((reading.label, name), set()).add(value)

    def extended(reading: Reading, known: Mapping[str, str]) -> Reading:
        words = "".join(f" {n}={known[n]}" for n in known if len(seen[reading.label, n]) > 1)
        return structs.replace(reading, label=reading.label and reading.label + words)

    return list(map(extended, readings, facts))


def numbered(readings: Iterable[Reading]) -> list[Reading]:
    """For namesakes of which nothing tells whether they are repeats: "copy", "copy #2"."""
    counts: Counter[tuple[str, str | None, str]] = Counter()
    result = []
    for reading in readings:
        counts[key := (reading.suite, reading.label, reading.metric)] += 1
        label, *former = (f"{one} #{counts[key]}" for one in (key[1], *reading.former_labels))
        later = structs.replace(reading, label=label, former_labels=tuple(former))
        result.append(later if reading.label and counts[key] > 1 else reading)
    return result


def pooled(readings: Iterable[Reading]) -> list[Reading]:
    """Repeats of a measurement as one, with their median. Other settings make no repeat."""
    readings = list(readings)
    facts = [r.settings | {"device": r.device} if r.device else r.settings for r in readings]
    groups: dict[tuple[str | None, str], list[Reading]] = {}
    for reading in told_apart(readings, facts):
        groups.setdefault((reading.label, reading.metric), []).append(reading)
    failed = {label for (label, metric), group in groups.items() if not metric and _failed(group)}
    return [_pool(g) for (label, metric), g in groups.items() if not metric or label not in failed]


def _failed(repeats: list[Reading]) -> Reading | None:
    return next((reading for reading in repeats if reading.status == "failed"), None)


def _pool(repeats: list[Reading]) -> Reading:
    measured = [reading for reading in repeats if reading.value is not None]
    if len(measured) < len(repeats) or len(repeats) == 1:
        return _failed(repeats) or (measured or repeats)[0]
    first, values, samples = repeats[0], [], []
    for reading in repeats:
        if (factor := conversion(reading.unit, first.unit)) is None:
            return first.failed(f"it is given in {first.unit!r} and in {reading.unit!r}")
        values.append((reading.value or 0.0) * factor)
        samples += [sample * factor for sample in reading.samples] or values[-1:]
    notes = tuple(dict.fromkeys(note for reading in repeats for note in reading.notes))
    return structs.replace(
        first, value=median(values), samples=tuple(samples), stddev=None, notes=notes
    )
