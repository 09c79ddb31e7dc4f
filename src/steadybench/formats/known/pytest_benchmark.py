"""pytest-benchmark's `--benchmark-json`."""

import re
from collections.abc import Iterator
from itertools import chain

from msgspec import structs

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
    """A test is labelled by its node id, which no other test has."""
    entries = [
        entry | {"cpu": object_in(object_in(document.get("machine_info")).get("cpu"))}
        for document in find_objects(output.text, output.source, "benchmarks")
        for entry in objects_under(document, "benchmarks", output.source)
    ]
    check_results(len(entries), output.source)
    if not entries:
        return
    failed = _failures(output, [label_in(entry, "fullname") or "" for entry in entries])
    for entry in entries:
        name = label_in(entry, "name")
        label = label_in(entry, "fullname") or name
        if why := failed.pop(label or "", None):
            reading = failure(label, why)
        else:
            reading = attempt(label, output.source, _reading, entry, how.metric or METRICS[0])
        yield structs.replace(reading, former_labels=(name,) if name else ())
    for test, why in failed.items():
        function, bracket, parameters = test.partition("[")
        name = function.rpartition("::")[2] + bracket + parameters
        yield structs.replace(failure(test, why), former_labels=(name,))


def _failures(output: Output, timed: list[str]) -> dict[str, str]:
    """By node id. The summary's paths begin in the working folder, and the ids in pytest's root."""
    by_ending: dict[str, list[str]] = {}
    for test in timed:
        by_ending.setdefault(_without_folders(test), []).append(test)
    failed = {}
    for match in chain(_FAILED.finditer(output.text), _FAILED.finditer(output.log)):
        test = match["test"]
        alike = by_ending.get(_without_folders(test), [])
        ending = "/" + re.sub(r"^(?:\.\./)++", "", test)
        same = [one for one in alike if f"/{one}".endswith(ending)]
        test = same[0] if len(same) == 1 and test not in alike else test
        failed[test] = match["why"] or "the test failed"
    return failed


def _without_folders(test: str) -> str:
    path, colons, rest = test.partition("::")
    return path.rpartition("/")[2] + colons + rest


def _reading(entry: Record, metric: str) -> Reading:
    stats = entry.get("stats")
    if not isinstance(stats, dict) or not as_text(entry.get("name")):
        raise FormatError("a benchmark needs a 'name' and 'stats'")
    # "test" keeps a history under the bare name from passing to a namesake in another file.
    timer = object_in(entry.get("options")).get("timer")
    settings = {"test": entry.get("fullname"), "timer": timer}
    return Reading(
        value=number_in(stats, metric),
        unit="s",
        settings={key: as_text(value) for key, value in settings.items() if value},
        device=as_text(entry["cpu"].get("brand_raw") or entry["cpu"].get("brand")),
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
