"""The Bencher Metric Format, of versions 0 and 1. It has no units but its built-in measures'."""

from collections.abc import Iterator

from steadybench.formats.identity import subject
from steadybench.formats.json_text import ANY_KEY, GIVEN_TWICE, find_objects, object_in, objects_in
from steadybench.formats.reading import Output, Reading, Record, failure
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
# In version 1 a measure names its figures freely.
_CENTRAL = ("value", "typical", "mean", "average", "median")


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    for document in find_objects(output.text, output.source, ANY_KEY):
        for name, entries in document.items():
            if entries == GIVEN_TWICE:
                yield failure(name, f"{output.source}: two benchmarks have this name")
            for entry in objects_in(entries) or [{"measures": entries}]:
                case = subject(name, dict(sorted(object_in(entry.get("parameters")).items())))
                yield from _measures(case, object_in(entry.get("measures")), output.source)


def _measures(case: Reading, measures: Record, source: str) -> Iterator[Reading]:
    for name, figures in measures.items():
        if isinstance(figures, dict):
            slug = name.strip().lower().replace(" ", "-")
            keys = [key for key in _CENTRAL if key in figures] or list(figures) * (
                len(figures) == 1
            )
            value = figures[keys[0]] if keys else None
            yield case.measured(source, value, _UNITS.get(slug, ""), metric=slug)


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
