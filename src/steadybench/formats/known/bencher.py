"""The Bencher Metric Format, of versions 0 and 1. It has no units but its built-in measures'."""

from collections.abc import Iterator

from steadybench.formats.identity import subject
from steadybench.formats.json_text import ANY_KEY, GIVEN_TWICE, find_objects, object_in, objects_in
from steadybench.formats.reading import Output, Reading, Record
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation

_UNITS = {
    "latency": "ns",
    "throughput": "ops/s",
    "build-time": "s",
    "file-size": "B",
    "instructions": "instr",
    "estimated-cycles": "cycles",
}
_HIT_RATES = ("l1-hit-rate", "ll-hit-rate")
# In version 1 a measure names its figures freely.
_CENTRAL = ("value", "typical", "mean", "average", "median")


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    for document in find_objects(output.text, output.source, ANY_KEY):
        cases = [case for name in document for case in _cases(name, document[name])]
        is_log = not any(object_in(one) for _, measures in cases for one in measures.values())
        for case, measures in cases:
            if document.get(case.label or "") == GIVEN_TWICE:
                yield case.failed(f"{output.source}: two benchmarks have this name")
            elif not is_log:
                yield from _measures(case, measures, output.source)


def _cases(name: str, entries: object) -> list[tuple[Reading, Record]]:
    """Version 1 has a list for each name. Its entries with the same parameters are one."""
    found: dict[str | None, tuple[Reading, Record]] = {}
    for entry in objects_in(entries) or [{"measures": entries}]:
        case = subject(name, dict(sorted(object_in(entry.get("parameters")).items())))
        measures = found.setdefault(case.label, (case, {}))[1]
        for key, figures in object_in(entry.get("measures")).items():
            is_whole = isinstance(figures, dict)
            measures[key] = object_in(measures.get(key)) | figures if is_whole else figures
    return list(found.values())


def _measures(case: Reading, measures: Record, source: str) -> Iterator[Reading]:
    if not measures:
        yield case.skipped("it has no measures")
    for name, given in measures.items():
        slug, figures = name.strip().lower().replace(" ", "-"), object_in(given)
        keys = [key for key in _CENTRAL if key in figures] or list(figures) * (len(figures) == 1)
        value = figures[keys[0]] if keys else None
        direction = False if slug in _HIT_RATES else None
        unit = _UNITS.get(slug, "")
        yield case.measured(source, value, unit, metric=slug, lower_is_better=direction)


FORMAT = Format(
    read=read,
    expects='JSON like {"copy": {"latency": {"value": 88.0}}}',
    looks_like=(
        r'\A\s*+\{\s*+"[^"]*+"\s*+:\s*+\{\s*+"[^"]*+"\s*+:\s*+\{\s*+"(?:lower_|upper_)?value"',
        r'"measures"\s*+:\s*+\{',
    ),
    metrics=("latency",),
    usual=("latency",),
    any_metric=True,
)
