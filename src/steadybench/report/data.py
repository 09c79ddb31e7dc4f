"""JSON and CSV: reports for programs and spreadsheets."""

import csv
import io
import json
import math
import shlex
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec

from steadybench.model.change import Changes
from steadybench.model.comparison import Comparison, Row
from steadybench.model.run import Run
from steadybench.model.sweeps import with_sweeps_in_order
from steadybench.model.text import encodable, printable

_FORMULA_STARTS = ("=", "+", "-", "@")
_RESULT_COLUMNS = "suite label status value unit lower_is_better settled samples reason notes"
_ROW_COLUMNS = (
    "baseline suite label group verdict unit base_unit lower_is_better base new change "
    "interval_low interval_high resolution pairs method notes"
)
_RESULT_EXTRAS = "variant reference_value limit verdict max_rss"
_ROW_EXTRAS = (
    "variant open_since_commit open_since_date open_change open_event open_on_baseline "
    "reference_value machine_change max_rss"
)
_OF_RESULTS = ("reference_value", "max_rss")
_CHANGE_EXTRAS = "unconfirmed remaining ended"
_CHANGE_COLUMNS = (
    "event name machine suite label verdict kind unit before_level after_level change "
    "before_commit after_commit before_date after_date cause open accepted"
)


def strict_json(document: Mapping[str, object]) -> str:
    """ASCII only, so that it is safe on a terminal. A number that is not finite becomes null."""
    text = json.dumps(encodable(document), default=plain_text)
    if "NaN" in text or "Infinity" in text:
        text = json.dumps(json.loads(text, parse_constant=lambda _: None))
    return msgspec.json.format(text) + "\n"


def plain_text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    return str(value)


def cell_text(column: str, value: object) -> str:
    """Any value in one line. A command is quoted as a shell would take it."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return repr(value) if math.isfinite(value) else ""
        case list() | tuple():
            parts = [cell_text("", item) for item in value]
            return shlex.join(parts) if column == "command" else "; ".join(parts)
        case Mapping():
            return "; ".join(f"{key}={cell_text('', item)}" for key, item in value.items())
    return plain_text(value)


def table_csv(columns: Sequence[str], entries: Iterable[Mapping[str, object]]) -> str:
    def cell(column: str, value: object) -> str:
        text = printable(cell_text(column, value))
        is_number = isinstance(value, int | float)
        return f"'{text}" if not is_number and text.lstrip().startswith(_FORMULA_STARTS) else text

    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(cell("", column) for column in columns)
    writer.writerows([cell(column, entry.get(column)) for column in columns] for entry in entries)
    return out.getvalue()


def run_csv(run: Run, rows: Iterable[Row] = ()) -> str:
    """For results without a baseline, of which only those beyond a limit have a verdict."""
    verdicts = {row.key: row.verdict for row in rows}
    entries = [
        msgspec.structs.asdict(result)
        | {"variant": run.variant, "verdict": verdicts.get(result.key)}
        for result in with_sweeps_in_order(run.results)
    ]
    return _with_optional(_RESULT_COLUMNS, _RESULT_EXTRAS, entries)


def comparison_csv(comparison: Comparison) -> str:
    beside = {
        (run.variant, result.key): {name: getattr(result, name) for name in _OF_RESULTS}
        for run in comparison.new_runs
        for result in run.results
    }
    entries = [
        row_entry(row) | beside.get((row.variant or comparison.run.variant, row.key), {})
        for row in with_sweeps_in_order(comparison.rows)
    ]
    return _with_optional(_ROW_COLUMNS, _ROW_EXTRAS, entries)


def row_entry(row: Row) -> dict[str, Any]:
    since = row.open_since
    return (
        msgspec.structs.asdict(row)
        | dict(zip(("interval_low", "interval_high"), row.interval or (), strict=False))
        | {"open_since_commit": since and since.commit, "open_since_date": since and since.date}
    )


def _with_optional(columns: str, extras: str, entries: list[dict[str, Any]]) -> str:
    """After the fixed columns: those that some entry fills, and then one for each parameter."""
    used = [
        name for name in extras.split() if any(_is_filled(entry.get(name)) for entry in entries)
    ]
    taken, lines = {*columns.split(), *extras.split()}, []
    header = dict.fromkeys([*columns.split(), *used])
    for entry in entries:
        parameters = entry.get("parameters", {}).items()
        own = {f"parameter_{name}" if name in taken else name: text for name, text in parameters}
        header |= dict.fromkeys(own)
        lines.append({name: entry.get(name) for name in taken} | own)
    return table_csv(list(header), lines)


def _is_filled(value: object) -> bool:
    return value is not None and value is not False and value != ""


def changes_csv(changes: Changes) -> str:
    entries = [change.to_json() for change in changes.changes]
    for entry in entries:
        entry |= {f"{end}_{k}": v for end in ("before", "after") for k, v in entry[end].items()}
    return _with_optional(_CHANGE_COLUMNS, _CHANGE_EXTRAS, entries)
