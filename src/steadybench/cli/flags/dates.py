"""Dates and ages on the command line."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from steadybench.model.errors import InputError
from steadybench.store.entries import is_ahead

_AGE = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(h|hours?|d|days?|w|weeks?)", re.IGNORECASE)
_HOURS = {"h": 1, "d": 24, "w": 168}
_DATE = re.compile(r"\d{4}-\d\d?-\d\d?(?:[T ].*)?|\d{8}[T_]\d{4,6}Z?")
_SHORTEST_HASH = 7  # as git prints one; "1234d" is more likely an age

Since = Annotated[
    str | None,
    typer.Option(metavar="AGE|DATE", help="Only from then on: 12h, 7d, 4w or 2025-07-01."),
]


def instant(flag: str, text: str) -> datetime:
    """ISO 8601, which upstream's YYYYMMDD_HHMMSS is a case of. Without a zone it is UTC."""
    try:
        time = datetime.fromisoformat(text.strip())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InputError(
            f"{flag} takes a time such as 2025-03-01T23:30:00+01:00 or 20250301_223000 "
            f"(YYYYMMDD_HHMMSS), not {text!r}"
        ) from None


def run_date(flag: str, text: str) -> datetime:
    """When a run was measured. One from the future would stay the latest for good."""
    date = instant(flag, text)
    if is_ahead(date):
        raise InputError(f"{flag} {text} is in the future")
    return date


def start_of(text: str | None) -> datetime | None:
    start = None if text is None else time_or_run(text)
    if isinstance(start, str):
        raise InputError(f"--since takes an age such as 7d or a date such as 2025-07-01: {text!r}")
    return start


def time_or_run(text: str) -> datetime | str:
    """What is neither an age nor a date is handed back, to name a run."""
    age = _AGE.fullmatch(text.strip())
    if age and not (len(text) >= _SHORTEST_HASH and re.fullmatch(r"\d+d", text)):
        hours = min(float(age[1]) * _HOURS[age[2][0].lower()], 1e7)
        return datetime.now(UTC) - timedelta(hours=hours)
    return instant("--since", text) if _DATE.fullmatch(text.strip()) else text
