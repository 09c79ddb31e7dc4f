"""Times on the command line."""

from datetime import UTC, datetime

from steadybench.model.errors import InputError
from steadybench.store.entries import is_ahead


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
