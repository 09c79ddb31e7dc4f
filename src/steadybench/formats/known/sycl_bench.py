"""SYCL-Bench's CSV file, and what it prints without `--output`."""

import re

from msgspec import structs

from steadybench.formats.cut_off import cut_off
from steadybench.formats.identity import subject, told_apart
from steadybench.formats.limits import check_results
from steadybench.formats.numbers import as_text, number_in, optional_number
from steadybench.formats.reading import (
    Output,
    Reading,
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
_USUAL = ("local-size", "256")
_DEVICE = "device-name"
_SETTINGS = (*_SIZES, _DEVICE)
_KEY = re.compile(
    rf"verification|{'|'.join(_SETTINGS)}|(?:run|kernel|submit|system)-time-\w{{3,10}}"
)
_HEADING = re.compile(r"\* Results for ([^*]++)\*++$")  # it may follow other text
_LONGEST_HEADING = 2000


def read(output: Output, how: Interpretation) -> list[Reading]:
    """The program appends to its file, which may therefore hold a case at several sizes."""
    rows = rows_under(output, (_NAME, "verification"), counts=_SIZES) or _printed(output)
    metric = how.metric or METRICS[0]
    bare = [attempt(label_in(row.cells, _NAME), row.place, _reading, row, metric) for row in rows]
    facts = [{key: as_text(row.cells.get(key)) for key in _SETTINGS} for row in rows]
    # Labels used to name only what differed within one file.
    readings = list(map(_identified, bare, facts, told_apart(bare, facts)))
    return told_apart(readings, [{_DEVICE: known[_DEVICE]} for known in facts])


def _identified(reading: Reading, facts: dict[str, str], former: Reading) -> Reading:
    sizes = {key: facts[key] for key in _SIZES if facts[key]}
    shown = {key: size for key, size in sizes.items() if (key, size) != _USUAL}
    case = subject(name := reading.label or "", shown, settings=sizes)
    return structs.replace(
        reading,
        label=reading.label and case.label,
        parameters=case.parameters,
        sweep=name,
        settings=sizes,
        device=facts[_DEVICE],
        former_labels=tuple({name: None, former.label or name: None}) if name else (),
        fields=facts | {"benchmark-name": name},
    )


def _printed(output: Output) -> list[TableRow]:
    rows: list[TableRow] = []
    for number, line in output.lines():
        key, _, value = line.partition(":")
        if heading := _HEADING.search(line[-_LONGEST_HEADING:]):
            check_results(len(rows), output.source)
            rows.append(TableRow(f"{output.source}:{number}", {_NAME: heading[1]}, None))
        elif rows and _KEY.fullmatch(key.lower()):
            rows[-1].cells[key.lower()] = value.removesuffix("[s]").strip(' "')
    if rows and rows[-1].cells.get("verification") not in ("PASS", "FAIL", "N/A"):
        cut_off(output, "its last results have no 'Verification'")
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
