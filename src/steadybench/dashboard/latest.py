"""The newest value of each line, for the charts of groups and of API layers."""

from collections import defaultdict
from typing import Any

from msgspec import structs

from steadybench.dashboard.history import History, Line, Subject
from steadybench.report.layers import layer_columns, layer_overheads


def latest_data(history: History) -> dict[str, Any]:
    grouped = [subject for subject in history.subjects.values() if subject.info.group]
    layers = _layers(grouped, history)
    return {
        "values": [_newest(subject, line) for subject in grouped for line in subject.lines],
        "layers": layers,
        "layer_names": layer_columns(entry["case"] for entry in layers),
    }


def _newest(subject: Subject, line: Line) -> dict[str, Any]:
    return {
        "benchmark": subject.number,
        "run": line.numbers[-1],
        "machine": line.series.machine,
        "value": line.series.values[-1],
        "unit": line.series.unit,
        "lower_is_better": line.series.lower_is_better,
        "noise": line.stretches[-1].noise,
    }


def _layers(subjects: list[Subject], history: History) -> list[dict[str, Any]]:
    """An overhead is a ratio within one run: the last of each name and machine with that group."""
    groups = defaultdict(list)
    for subject in subjects:
        for line in subject.lines if subject.info.tags else ():
            place = line.series.name, line.series.machine, subject.key[0], subject.info.group
            groups[place].append((subject, line))
    found = []
    for (_, machine, *_), members in groups.items():
        last = max(line.numbers[-1] for _, line in members)
        results = [
            structs.replace(line.series.results[-1], suite=s.key[0], label=s.key[1], info=s.info)
            for s, line in members
            if line.numbers[-1] == last
        ]
        for case in layer_overheads(results):
            numbers = [history.subjects[case.suite, entry.label].number for entry in case.values]
            found.append({"run": last, "machine": machine, "case": case, "benchmarks": numbers})
    return found
