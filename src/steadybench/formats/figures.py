"""The readings of each metric that was asked for: as printed, or computed from samples."""

from collections.abc import Callable
from functools import cache
from itertools import islice
from unicodedata import normalize

from msgspec import structs

from steadybench.formats.complaints import complaint_in
from steadybench.formats.limits import MAX_RESULTS, check_results
from steadybench.formats.reading import Output, Reading
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError
from steadybench.model.metrics import MAX_RSS, named
from steadybench.model.notes.measuring import Interpreting


def chosen_readings(
    reader: Format, how: Interpretation, output: Output, *, launched: bool
) -> tuple[Interpretation, list[Reading]]:
    """With `how` naming their metrics. Peak memory and the device's are the runner's to add."""

    @cache
    def printed(metric: str) -> list[Reading]:
        if metric and reader.usual:
            return _figure(printed(""), metric)
        return _read(reader, output, structs.replace(how, metrics=(metric,) if metric else ()))

    if not how.metrics:
        return _usual(reader, how, printed(""))
    asked = how.timed_metrics if launched else how.metrics
    chosen = [metric for metric in asked if not (launched and metric == MAX_RSS)]
    if not chosen:  # the program's failures and skips still count
        return how, [r for r in printed(_first(reader)) if r.value is None]
    readings: list[Reading] = []
    for metric in chosen:
        if reader.reads(metric):
            found = printed(metric)
        else:
            found = [
                _statistic_of(r, metric, launched) for r in _sampled(reader, chosen[0], printed)
            ]
        readings += [structs.replace(reading, metric=metric) for reading in found]
        check_results(len(readings), output.source)
    return how, readings


def _read(reader: Format, output: Output, how: Interpretation) -> list[Reading]:
    readings = list(islice(reader.read(output, how), MAX_RESULTS + 1))
    check_results(len(readings), output.source)
    if not readings:
        cause = complaint_in(output.log) or complaint_in(output.text)
        found = f"it says: {cause}" if cause else f"expected {reader.expects}"
        empty = "" if cause or output.text.strip() else ", it is empty"
        raise FormatError(f"{output.source}: no results{empty}; {found}")
    return list(map(_composed, readings))


def _composed(reading: Reading) -> Reading:
    """JSON's escapes can hide a separate accent, as macOS writes it, until the text is parsed."""
    if not reading.label or (label := normalize("NFC", reading.label)) == reading.label:
        return reading
    former = (*reading.former_labels, reading.label)
    return structs.replace(reading, label=label, former_labels=former)


def _first(reader: Format) -> str:
    return reader.usual[0] if reader.usual else ""


def _usual(
    reader: Format, how: Interpretation, readings: list[Reading]
) -> tuple[Interpretation, list[Reading]]:
    kept = [r for r in readings if reader.any_metric or r.metric in ("", *reader.usual)]
    if reader.usual:  # a case that has only other figures must not vanish
        kept += _lacking(readings, kept, Reading.failed, reader.usual[0])
    metrics = dict.fromkeys(
        [*reader.usual, *(reading.metric for reading in kept if reading.metric)]
    )
    return structs.replace(how, metrics=tuple(metrics)), kept


def _figure(readings: list[Reading], metric: str) -> list[Reading]:
    """A figure that only some cases have is no fault. One that none has is."""
    found = [reading for reading in readings if reading.metric in ("", metric)]
    outcome = Reading.skipped if any(reading.metric for reading in found) else Reading.failed
    return found + _lacking(readings, found, outcome, metric)


def _lacking(
    readings: list[Reading],
    found: list[Reading],
    outcome: Callable[[Reading, str], Reading],
    metric: str,
) -> list[Reading]:
    labels, reason = {reading.label for reading in found}, Interpreting.NO_FIGURE(metric=metric)
    cases = {reading.label: reading for reading in readings if reading.label not in labels}
    return [outcome(structs.replace(r, unit="", metric=metric), reason) for r in cases.values()]


def _sampled(reader: Format, first: str, printed: Callable[[str], list[Reading]]) -> list[Reading]:
    """Statistics are of the first metric if that has samples, else of the format's own."""
    readings = printed(first) if reader.reads(first) else []
    return readings if any(reading.samples for reading in readings) else printed(_first(reader))


def _statistic_of(reading: Reading, metric: str, launched: bool) -> Reading:
    known = named(metric)
    if reading.value is None:
        return reading
    if launched and len(reading.samples) < 2:  # then it is taken over the launches
        return structs.replace(reading, statistic=metric)
    if not reading.samples or not known:
        return reading.failed(Interpreting.NO_SAMPLES(metric=metric))
    value = known.compute(reading.samples)
    if known.is_centre:
        return structs.replace(reading, value=value)
    return structs.replace(reading, value=value, samples=(), stddev=None, mean=None)
