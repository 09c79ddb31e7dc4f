"""airspeed velocity's results: a file for each commit and environment, in a folder a machine."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product
from pathlib import Path

from steadybench.formats.identity import numbered, subject
from steadybench.formats.json_text import check_version, find_objects, load_json, object_in
from steadybench.formats.limits import check_results, read_limited
from steadybench.formats.numbers import as_text, instant_of
from steadybench.formats.reading import Output, Reading, Record, Snapshot
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation

_UNITS = {"seconds": "s", "bytes": "B", "unit": ""}
_BY_PREFIX = {"time": "seconds", "mem": "bytes", "peakmem": "bytes"}


def files_in(folder: Path) -> list[Path]:
    machines = {file.parent for file in folder.rglob("machine.json")} or {folder}
    return sorted(file for machine in machines for file in machine.glob("*.json"))


def read(output: Output, how: Interpretation) -> list[Reading]:
    return [reading for snapshot in history(output) for reading in snapshot.readings]


def history(output: Output) -> list[Snapshot]:
    snapshots = []
    for document in find_objects(output.text, output.source, "commit_hash"):
        check_version(output.source, "its version", document.get("version"), ("1", "2"))
        described = _descriptions(Path(output.source).absolute().parent.parent / "benchmarks.json")
        readings: list[Reading] = []
        for name, row in object_in(document.get("results")).items():
            entry = _entry(row, document.get("result_columns"))
            entry.setdefault("version", object_in(document.get("benchmark_version")).get(name))
            readings += _readings(name, entry, object_in(described.get(name)), output.source)
            check_results(len(readings), output.source)
        snapshot = Snapshot(
            suite=as_text(document.get("env_name")) or "asv",
            commit=as_text(document.get("commit_hash")).lower(),
            date=instant_of(document.get("date"), output.source),
            machine=as_text(object_in(document.get("params")).get("machine")),
            readings=numbered(readings),
        )
        snapshots.append(snapshot)
    return snapshots


def _descriptions(file: Path) -> Record:
    """Only this file has the units and the names of the parameters."""
    return _loaded(file, file.stat().st_mtime_ns) if file.is_file() else {}


@lru_cache(maxsize=1)
def _loaded(file: Path, changed: int) -> Record:
    return object_in(load_json(read_limited(file).decode("utf-8-sig", "replace"), str(file)))


def _entry(row: object, columns: object) -> Record:
    """Version 2 has a row under shared columns. Version 1 has an object, or a bare value."""
    if isinstance(row, list) and isinstance(columns, list):
        return dict(zip(map(as_text, columns), row, strict=False))
    return dict(row) if isinstance(row, dict) else {"result": row}


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _readings(name: str, entry: Record, described: Record, source: str) -> Iterator[Reading]:
    """Null is a failure and NaN a skip. A benchmark's version is a hash of its code."""
    axes = [_as_list(values) for values in _as_list(entry.get("params") or [])]
    names = list(map(as_text, _as_list(described.get("param_names", []))))
    if len(names) != len(axes):
        names = [f"param{number}" for number in range(1, len(axes) + 1)]
    function = name.rpartition(".")[2].lower()
    guess = next((unit for prefix, unit in _BY_PREFIX.items() if function.startswith(prefix)), "")
    unit, version = as_text(described.get("unit")) or guess, as_text(entry.get("version"))
    values, samples = _as_list(entry.get("result")), _as_list(entry.get("samples"))
    check_results(math.prod(min(len(axis), 10**6) for axis in axes[:100]), source)
    for index, combination in enumerate(islice(product(*axes), 10**6)):
        texts = (as_text(value).strip("'") for value in combination)
        settings = {"version of its code": version[:8]} if version else {}
        case = subject(name, dict(zip(names, texts, strict=True)), settings=settings)
        value = values[index] if index < len(values) else None
        if value is None:
            yield case.failed("asv recorded that it failed")
        elif isinstance(value, float) and math.isnan(value):
            yield case.skipped("asv skipped it")
        else:
            timings = samples[index] if index < len(samples) else None
            yield case.measured(source, value, _UNITS.get(unit, unit), samples=timings)


FORMAT = Format(
    read=read,
    history=history,
    files_in=files_in,
    expects="a file or folder of .asv/results",
    looks_like=(r'"commit_hash"\s*+:',),
)
