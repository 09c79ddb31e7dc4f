"""pytest-benchmark's `--benchmark-json`."""

import re
from collections import Counter
from collections.abc import Iterator

from steadybench.formats.json_text import find_objects, object_in, objects_under
from steadybench.formats.limits import check_results
from steadybench.formats.numbers import as_text, number_in, optional_number
from steadybench.formats.reading import (
    Output,
    Reading,
    Record,
    attempt,
    failure,
    label_in,
    samples_of,
)
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError

METRICS = ("mean", "median", "min", "max")
# The file also holds tests that failed after they were timed. Only pytest's summary tells.
_FAILED = re.compile(
    r"^(?:FAILED|ERROR) (?P<test>[^\s:]++::(?:[^\s\[]++)(?:\[.*?\](?= - |$))?)(?: - (?P<why>.*))?$",
    re.MULTILINE,
)


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    entries = [
        entry | {"cpu": object_in(object_in(document.get("machine_info")).get("cpu"))}
        for document in find_objects(output.text, output.source, "benchmarks")
        for entry in objects_under(document, "benchmarks", output.source)
    ]
    check_results(len(entries), output.source)
    if not entries:
        return
    failed = {
        match["test"]: match["why"] or "the test failed"
        for text in (output.text, output.log)
        for match in _FAILED.finditer(text)
    }
    names = Counter(label_in(entry, "name") for entry in entries)
    for entry in entries:
        name, full_name = label_in(entry, "name"), label_in(entry, "fullname")
        label = (full_name or name) if names[name] > 1 else name
        if why := failed.pop(full_name or "", None):
            yield failure(label, why)
        else:
            # By these its series goes on when a namesake in another file comes or goes.
            known = {"settings": {"test": full_name}, "former_labels": (full_name,)}
            known = known if full_name else {}
            yield attempt(label, output.source, _reading, entry, how.metric or METRICS[0], **known)
    for test, why in failed.items():
        name = test.partition("[")[0].rpartition("::")[2] + "".join(test.partition("[")[1:])
        yield failure(test if name in names else name, why)


def _reading(entry: Record, metric: str) -> Reading:
    stats = entry.get("stats")
    if not isinstance(stats, dict) or not as_text(entry.get("name")):
        raise FormatError("a benchmark needs a 'name' and 'stats'")
    return Reading(
        value=number_in(stats, metric),
        unit="s",
        device=as_text(entry["cpu"].get("brand_raw")),
        samples=samples_of(stats.get("data")),
        stddev=optional_number(stats.get("stddev")),
    )


FORMAT = Format(
    read=read,
    looks_like=(r'"machine_info"|"fullname"',),
    has_samples=True,
    expects="the file of --benchmark-json",
    metrics=METRICS,
    times_itself=True,
)
