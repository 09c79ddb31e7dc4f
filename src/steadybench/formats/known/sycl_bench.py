"""SYCL-Bench's CSV file, and what it prints without `--output`."""

import re

from steadybench.formats.identity import told_apart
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
from steadybench.model.benchmark import Interpretation
from steadybench.model.notes.measuring import Interpreting

METRICS = tuple(
    f"{timer}-time-{statistic}"
    for timer in ("run", "kernel", "submit", "system")
    for statistic in ("mean", "median", "min")
)
_NAME = "benchmark name"
_SIZES = ("problem-size", "local-size")
_SETTINGS = (*_SIZES, "device-name")
_KEY = re.compile(
    rf"verification|{'|'.join(_SETTINGS)}|(?:run|kernel|submit|system)-time-\w{{3,10}}"
)
_HEADING = re.compile(r"\*++ Results for ([^*]++)\*++")


def read(output: Output, how: Interpretation) -> list[Reading]:
    """The program appends to its file, which may therefore hold a case at several sizes."""
    rows = list(rows_under(output, (_NAME, "verification"))) or _printed(output)
    readings = [
        attempt(
            label_in(row.cells, _NAME),
            row.place,
            _reading,
            row,
            how.metric or METRICS[0],
            **_known(row),
        )
        for row in rows
    ]
    return told_apart(readings, [reading.fields for reading in readings])


def _known(row: TableRow) -> Record:
    """By its former label a series goes on when the same case comes or goes at another size."""
    fields = {} if row.problem else {name: as_text(row.cells.get(name)) for name in _SETTINGS}
    name, size = label_in(row.cells, _NAME) or "", fields.get(_SIZES[0])
    return {
        "fields": fields,
        "sweep": name,
        "former_labels": (f"{name} {_SIZES[0]}={size}",) if size else (),
        "settings": {key: fields[key] for key in _SIZES if fields.get(key)},
        "device": fields.get("device-name", ""),
    }


def _printed(output: Output) -> list[TableRow]:
    rows: list[TableRow] = []
    for number, line in output.lines():
        key, _, value = line.partition(":")
        if heading := _HEADING.fullmatch(line):
            check_results(len(rows), output.source)
            rows.append(TableRow(f"{output.source}:{number}", {_NAME: heading[1]}, None))
        elif rows and _KEY.fullmatch(key.lower()):
            rows[-1].cells[key.lower()] = value.removesuffix("[s]").strip(' "')
    return rows


def _reading(row: TableRow, metric: str) -> Reading:
    cells = row.checked()
    verification = as_text(cells.get("verification")).upper()
    if verification not in {"PASS", "N/A"}:
        return failure(None, f"verification: {verification or 'the output ends before it'}")
    timer = metric.rpartition("-")[0]
    return Reading(
        value=number_in(cells, metric),
        unit="s",
        samples=samples_of(as_text(cells.get(f"{timer}-samples")).split()),
        stddev=optional_number(cells.get(f"{timer}-stddev")),
        notes=() if verification == "PASS" else (Interpreting.NOT_VERIFIED(),),
    )


FORMAT = Format(
    read=read,
    looks_like=(r"run-time-mean",),
    has_samples=True,
    expects="the file of --output",
    metrics=METRICS,
)
