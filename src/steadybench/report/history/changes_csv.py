"""Changes in history, as CSV."""

from steadybench.model.change import Changes
from steadybench.report.output.json_csv import csv_with_optional_columns

_CHANGE_EXTRAS = "unconfirmed remaining ended"
_CHANGE_COLUMNS = (
    "event name machine suite label verdict kind unit before_level after_level change "
    "before_commit after_commit before_date after_date cause open accepted"
)


def changes_csv(changes: Changes) -> str:
    entries = [change.to_json() for change in changes.changes]
    for entry in entries:
        entry |= {f"{end}_{k}": v for end in ("before", "after") for k, v in entry[end].items()}
    return csv_with_optional_columns(_CHANGE_COLUMNS, _CHANGE_EXTRAS, entries)
