"""github-action-benchmark: the JSON of its custom tools, and the history in its data.js."""

import re

from steadybench.formats.identity import numbered
from steadybench.formats.json_text import find_objects, object_in, objects_in, objects_under
from steadybench.formats.limits import check_results
from steadybench.formats.numbers import as_text, instant_of, optional_number
from steadybench.formats.reading import Output, Reading, Record, Snapshot, failure, label_in
from steadybench.formats.traits import Format
from steadybench.model import units
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError

_CUSTOM = {"customSmallerIsBetter": True, "customBiggerIsBetter": False}
_BIGGER_IS_BETTER = ("benchmarkjs", "pytest")


def read(output: Output, how: Interpretation) -> list[Reading]:
    documents = find_objects(output.text, output.source, "name|value|entries")
    if any("entries" in document for document in documents):
        raise FormatError(f"{output.source}: it is a whole history, which only `import` takes")
    return [_reading(entry, "", output.source) for entry in documents]


def _reading(entry: Record, tool: str, source: str) -> Reading:
    if (name := label_in(entry, "name")) is None:
        return failure(None, f"{source}: a benchmark has no 'name'")
    # For Go, the unit may be the whole rest of the line.
    unit = as_text(entry.get("unit")).partition("\t")[0].strip()
    direction = _CUSTOM.get(tool, units.lower_is_better(unit))
    if direction is None and tool:
        direction = tool not in _BIGGER_IS_BETTER
    spread = optional_number(re.sub(r"^(?:±|\+/-)", "", as_text(entry.get("range"))))
    case = Reading(label=name, lower_is_better=direction)
    return case.measured(source, entry.get("value"), unit, stddev=spread)


def history(output: Output) -> list[Snapshot]:
    if '"entries"' not in output.text:
        return []
    snapshots = []
    for document in find_objects(output.text, output.source, "entries"):
        suites = object_in(document.get("entries"))
        for suite in suites:
            for index, run in enumerate(objects_under(suites, suite, output.source)):
                place = f"{output.source}: {suite}[{index}]"
                benches, tool = objects_in(run.get("benches")), as_text(run.get("tool"))
                check_results(len(benches), output.source)
                snapshot = Snapshot(
                    suite=suite,
                    commit=as_text(object_in(run.get("commit")).get("id")),
                    date=instant_of(run.get("date"), place),
                    repository=as_text(document.get("repoUrl")),
                    readings=numbered(_reading(entry, tool, place) for entry in benches),
                )
                snapshots.append(snapshot)
    return snapshots


FORMAT = Format(
    read=read,
    history=history,
    expects='JSON like [{"name": "copy", "value": 1.5, "unit": "ms"}], or its data.js',
    looks_like=(
        r'BENCHMARK_DATA|"benches"\s*+:',
        r'\A\s*+\[\s*+\{(?=[^{}]*?"name")(?=[^{}]*?"value")(?![^{}]*?"label")',
    ),
)
