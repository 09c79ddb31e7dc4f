"""hyperfine's `--export-json` and `--export-csv`, of versions 1 and 2."""

import re

from msgspec import structs

from steadybench.formats.identity import subject, told_apart, typed
from steadybench.formats.json_text import (
    check_version,
    find_objects,
    object_in,
    objects_in,
    objects_under,
)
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
from steadybench.formats.tables import TableRow, rows_under
from steadybench.formats.traits import Format
from steadybench.model import metrics
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError

_STATISTICS = ("mean", "median", "min", "max")
_PARTS = ("user", "system")
_WALL, _MEMORY = "time_wall_clock", "memory_peak_resident"


def read(output: Output, how: Interpretation) -> list[Reading]:
    rows: list[TableRow] = []
    for document in find_objects(output.text, output.source, "results|schema_version"):
        check_version(output.source, "schema_version", document.get("schema_version"), ("1", "2"))
        entries = objects_under(document, "results", output.source)
        check_results(len(rows) + len(entries), output.source)
        rows += [TableRow(output.source, entry, None) for entry in entries]
    rows = rows or rows_under(output, ("command", "mean", "stddev"))
    rows = rows or rows_under(output, ("command", f"{_WALL}_mean"))
    readings = [_reading(row, how.metric or _STATISTICS[0]) for row in rows]
    return told_apart(readings, [{k: str(v) for k, v in r.parameters.items()} for r in readings])


def _reading(row: TableRow, metric: str) -> Reading:
    """The label gains the parameters that the command does not show."""
    cells = row.cells
    sweep = name = label_in(cells, "name") or label_in(cells, "command") or ""
    given = object_in(cells.get("parameters")) or {
        row.headings.get(key, key)[len("parameter_") :]: cell
        for key, cell in cells.items()
        if key.startswith("parameter_")
    }
    values = {key: as_text(object_in(one).get("value", one)) for key, one in given.items()}
    unshown = {}
    for key, value in values.items():
        around = re.split(rf"(?<!\d)(?<!\d\.){re.escape(value[:1000])}(?!\.?\d)", sweep)
        if value and len(around) > 1:
            sweep = f"{{{key}}}".join(around)
        else:
            unshown[key] = value
    label = subject(name, unshown).label if name else None
    known = {"parameters": typed(values), "sweep": sweep if values else ""}
    return attempt(label, row.place, _measured, row, metric, former_labels=(name,), **known)


def _measured(row: TableRow, metric: str) -> Reading:
    entry = _as_version_1(row.checked())
    if label_in(entry, "command") is None:
        raise FormatError("a result has no 'command'")
    # With --ignore-failure nothing else shows that the command failed. A signal leaves null.
    codes = entry.get("exit_codes")
    if isinstance(codes, list) and (bad := [code for code in codes if as_text(code) != "0"]):
        how = "was killed" if bad[0] is None else f"exited with status {as_text(bad[0])}"
        return failure(None, f"the command {how} in {len(bad)} of {len(codes)} runs")
    if metric == metrics.MAX_RSS:
        peaks = samples_of(entry.get("memory_usage_byte"))
        value = metrics.median(peaks) if peaks else number_in(entry, f"{_MEMORY}_median")
        return Reading(value=value, unit="B", samples=peaks)
    reading = Reading(value=number_in(entry, metric), unit=entry.get("unit", "s"))
    if metric in _PARTS:
        return structs.replace(reading, may_be_zero=True)
    deviation = optional_number(entry.get("stddev"))
    return structs.replace(reading, samples=samples_of(entry.get("times")), stddev=deviation)


def _as_version_1(entry: Record) -> Record:
    """Version 2 has a summary of each quantity, and an object for each run."""
    flat = entry | {
        f"{quantity}_{name}": value
        for quantity, summary in object_in(entry.get("summary")).items()
        for name, value in object_in(summary).items()
    }
    renamed = {name: flat.get(f"{_WALL}_{name}") for name in (*_STATISTICS, "stddev")}
    renamed |= {part: flat.get(f"time_{part}_mean") for part in _PARTS}
    if runs := objects_in(entry.get("measurements")):
        renamed["exit_codes"] = [run.get("exit_code", 0.0) for run in runs]
        for key, quantity in (("times", _WALL), ("memory_usage_byte", _MEMORY)):
            renamed[key] = [
                object_in(run[quantity]).get("value") for run in runs if quantity in run
            ]
    unit = as_text(flat.get(f"{_WALL}_unit"))
    return renamed | flat | {"unit": "s" if unit in ("", "second") else unit}


FORMAT = Format(
    read=read,
    expects="the file of --export-json",
    looks_like=(
        r'"exit_codes"|\btime_wall_clock|^\W?command\W+mean',
        r'"command"[^{}]{,2000}"mean"',
    ),
    metrics=(*_STATISTICS, *_PARTS, metrics.MAX_RSS),
    has_samples=True,
    times_itself=True,
)
