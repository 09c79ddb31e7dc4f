"""Writes strict JSON, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import json
import math
import shlex
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec

from steadybench.model.text import encodable, printable

_FORMULA_STARTS = ("=", "+", "-", "@")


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


def csv_with_optional_columns(columns: str, extras: str, entries: list[dict[str, Any]]) -> str:
    """The fixed `columns`, then those of `extras` that some entry fills, then the parameters."""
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
