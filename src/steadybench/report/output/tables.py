"""Any list of records as a table, in each format."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from steadybench.report.output import formatting, json_csv, markup
from steadybench.report.output.terminal import Line, Screen


def render_table(key: str, entries: Sequence[Mapping[str, object]], style: str) -> str:
    """Any list of records. JSON is `{key: entries}`. In text the last column is the one to wrap."""
    columns = list(dict.fromkeys(column for entry in entries for column in entry))
    if style == "json":
        return json_csv.strict_json({key: entries})
    if style == "csv":
        return json_csv.table_csv(columns, entries) if entries else ""
    if not entries:
        return f"No {key}.\n"
    rows = [[_readable(column, entry.get(column)) for column in columns] for entry in entries]
    numeric = [any(type(entry.get(c)) in (int, float) for entry in entries) for c in columns]
    align = "".join(">" if is_number else "<" for is_number in numeric)
    if style == "markdown":
        pieces = (
            markup.Piece(markup.table_row(map(markup.prose, row)), markup.Tier.TABLE, "rows")
            for row in rows
        )
        return markup.fit([markup.table(columns, align, pieces)], markup.COMMENT_LIMIT)
    lines = Screen.of_standard_output().table(columns, map(Line, rows), align[:-1])
    return "\n".join(lines) + "\n"


def _readable(column: str, value: object) -> str:
    if isinstance(value, datetime):
        return formatting.instant(value)
    if column == "commit" and isinstance(value, str):
        return formatting.short_hash(value)
    if value is None or isinstance(value, float):
        return formatting.value(value)
    return json_csv.cell_text(column, value)
