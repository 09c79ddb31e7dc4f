"""JSON and CSV: reports for programs and spreadsheets."""

import csv
import io
import json
import math
import shlex
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

import msgspec

from steadybench.model.change import Changes
from steadybench.model.comparison import Comparison
from steadybench.model.run import Run
from steadybench.model.text import encodable, printable

_FORMULA_STARTS = ("=", "+", "-", "@")
_RESULT_COLUMNS = "suite label status value unit lower_is_better settled samples reason notes"
_ROW_COLUMNS = (
    "baseline suite label group verdict unit base_unit lower_is_better base new change "
    "interval_low interval_high resolution pairs method notes"
)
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
    writer.writerow(columns)
    writer.writerows([cell(column, entry.get(column)) for column in columns] for entry in entries)
    return out.getvalue()


def run_csv(run: Run) -> str:
    return table_csv(_RESULT_COLUMNS.split(), map(msgspec.structs.asdict, run.results))


def comparison_csv(comparison: Comparison) -> str:
    entries = (
        row.to_json()
        | dict(zip(("interval_low", "interval_high"), row.interval or (), strict=False))
        for row in comparison.rows
    )
    return table_csv(_ROW_COLUMNS.split(), entries)


def changes_csv(changes: Changes) -> str:
    entries = [change.to_json() for change in changes.changes]
    for entry in entries:
        entry |= {f"{end}_{k}": v for end in ("before", "after") for k, v in entry[end].items()}
    return table_csv(_CHANGE_COLUMNS.split(), entries)
