"""SYCL-Bench's CSV file, and what it prints without `--output`."""

import re

from steadybench.formats.limits import check_results
from steadybench.formats.numbers import as_text, number_in, optional_number
from steadybench.formats.reading import (
    Output,
    Reading,
    attempt,
    failure,
    label_in,
    samples_of,
    told_apart,
)
from steadybench.formats.tables import TableRow, rows_under
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.notes.reading import Interpreting

METRICS = tuple(
    f"{timer}-time-{statistic}"
    for timer in ("run", "kernel", "submit", "system")
    for statistic in ("mean", "median", "min")
)
_NAME = "benchmark name"
_SETTINGS = ("problem-size", "local-size", "device-name")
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
            fields={} if row.problem else {n: as_text(row.cells.get(n)) for n in _SETTINGS},
        )
        for row in rows
    ]
    return told_apart(readings, _SETTINGS.__contains__)


def _printed(output: Output) -> list[TableRow]:
    rows: list[TableRow] = []
    for number, line in output.lines():
        key, _, value = line.lower().partition(":")
        if heading := _HEADING.fullmatch(line):
            check_results(len(rows), output.source)
            rows.append(TableRow(f"{output.source}:{number}", {_NAME: heading[1]}, None))
        elif rows and _KEY.fullmatch(key):
            rows[-1].cells[key] = value.removesuffix("[s]").strip(' "')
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


FORMAT = Format(read=read, has_samples=True, expects="the file of --output", metrics=METRICS)
