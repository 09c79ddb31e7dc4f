"""The data of benchmarks: their catalogue, and a file with the whole history of each."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from steadybench.dashboard.history import History, Line, Subject, file_of
from steadybench.judge.causes import result_differences
from steadybench.judge.wording import notes_of
from steadybench.model.result import Result
from steadybench.model.run import Run


def catalogue_entry(subject: Subject, history: History) -> dict[str, Any]:
    names = {line.series.name for line in subject.lines}
    return {
        "suite": subject.key[0],
        "label": subject.key[1],
        "file": file_of("benchmark", *subject.key),
        "info": subject.info,
        "former": subject.former_keys,
        "names": sorted(names.union(history.runs[number].name for number, _ in subject.stops)),
    }


def benchmark_data(subject: Subject, changes: Sequence[dict[str, Any]]) -> dict[str, Any]:
    setups = _Setups()
    return {
        "lines": [_line(line, setups) for line in subject.lines],
        "stops": [
            {"run": number, "setup": setups.number_of(result)} | outcome(result)
            for number, result in subject.stops
        ],
        "setups": setups.all,
        "changes": changes,
    }


def setup(result: Result) -> dict[str, Any]:
    """How a result was launched, and what served it."""
    return {
        "command": result.command,
        "env": list(result.env.items()),
        "evidence": list(result.evidence.items()),
        "suite_version": result.info.suite_version,
        "suite_url": result.info.suite_url,
    }


def outcome(result: Result) -> dict[str, Any]:
    """What there is to say of a result besides its value."""
    fields = {
        "status": result.status,
        "samples": result.samples,
        "unit": result.unit,
        "notes": notes_of(result),
        "gpu": result.gpu,
        "host": result.host,
        "output": result.output if result.status == "failed" else "",
    }
    return {name: value for name, value in fields.items() if value}


class _Setups:
    """A benchmark is launched in few ways, so its points refer to them by number."""

    def __init__(self) -> None:
        self.all: list[dict[str, Any]] = []
        self._numbers: dict[tuple[Any, ...], int] = {}

    def number_of(self, result: Result) -> int:
        key = result.command, result.info, (*result.env.items(),), (*result.evidence.items(),)
        if key not in self._numbers:
            self._numbers[key] = len(self.all)
            self.all.append(setup(result))
        return self._numbers[key]


def _line(line: Line, setups: _Setups) -> dict[str, Any]:
    series, results = line.series, line.series.results
    numbers, markers = [setups.number_of(results[0])], []
    for point in range(1, len(results)):
        old, new = results[point - 1], results[point]
        if (
            old.command == new.command
            and old.info == new.info
            and old.env == new.env
            and old.evidence == new.evidence
        ):
            numbers.append(numbers[-1])
            continue
        numbers.append(setups.number_of(new))
        if differences := result_differences(old, new):
            markers.append((line.numbers[point], differences))
    machines = map(Run.machine_of, series.runs, results)
    return {
        "name": series.name,
        "machines": [(machine, len(list(points))) for machine, points in groupby(machines)],
        "unit": series.unit,
        "lower_is_better": series.lower_is_better,
        "runs": line.numbers,
        "values": series.values,
        "stddevs": [result.stddev or 0 for result in results],
        "setups": numbers,
        "outcomes": {
            point: outcome(r)
            for point, r in enumerate(results)
            if len(r.samples) > 1 or r.notes or r.gpu or r.host or not r.settled
        },
        "bands": [(at[0], at[-1], *band) for at, band in line.stretches if band],
        "markers": markers,
    }
