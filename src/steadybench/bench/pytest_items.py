"""pytest's tests and reports, in the terms of the serve protocol."""

from __future__ import annotations

import inspect
import os
import re
from collections import Counter
from zlib import crc32

from steadybench.bench import harness
from steadybench.bench.cases import Skipped
from steadybench.bench.channel import TAKES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_TAKES = sorted(TAKES - {"renew", "apart", "preload"})


class TestFailedError(Exception):
    """Its text is the whole reason."""


def may_hold_some(path: Any) -> bool:
    """Of a file that skipped itself, which most often has only plain tests."""
    return bool(path.is_file() and b"benchmark" in path.read_bytes())


def listed(items: Sequence[Any]) -> list[dict[str, object]]:
    """Labelled by its name, and by its file only beside a namesake."""
    names, cases = Counter(item.name for item in items), []
    for item in items:
        label = harness.shortened(item.name if names[item.name] == 1 else item.nodeid)
        case: dict[str, object] = {
            "label": label,
            "former_labels": [harness.shortened(item.nodeid)],
            "unit": "ns",
        }
        values = getattr(getattr(item, "callspec", None), "params", {})
        if values and all(type(one) in (int, bool) or _is_word(one) for one in values.values()):
            case.update(parameters=values, sweep=label.partition("[")[0])
        cases.append({**case, "takes": _TAKES})
    return cases


def listed_file(report: Any) -> dict[str, object]:
    """One that could not be collected."""
    return {"label": report.nodeid, "error": _reason_of(report) if report.failed else ""}


def _is_word(value: object) -> bool:
    return type(value) is str and value.isprintable() and len(value) < 60


def version_of(item: Any) -> str:
    """Of the test's own function, whatever its spaces and its place in the file."""
    try:
        source = inspect.getsource(item.function)
    except (AttributeError, OSError, TypeError):
        return ""
    return f"{crc32(ascii(''.join(source.split())).encode()):08x}"


def raise_unless_passed(report: Any) -> None:
    if report.skipped:
        if hasattr(report, "wasxfail"):
            raise Skipped(f"it fails, as expected{': ' * bool(report.wasxfail)}{report.wasxfail}")
        raise Skipped(re.sub("^Skipped: ", "", report.longrepr[2]))
    if report.failed:
        raise TestFailedError(_reason_of(report))


def _reason_of(report: Any) -> str:
    """One line, with the last place in the test's own file."""
    crash = getattr(report.longrepr, "reprcrash", None)
    lines = report.longreprtext.splitlines()
    said = [line[1:].strip() for line in lines if line.startswith("E ")]
    text = crash.message.partition("\n")[0] if crash else (said or lines or ["failed"])[-1]
    file = report.nodeid.partition("::")[0]
    own = (line.partition(f"{os.path.basename(file)}:")[2] for line in lines)  # noqa: PTH119
    numbers = [one for one in (rest.partition(":")[0] for rest in own) if one.isdigit()]
    place = f"{file}:{numbers[-1]}" if numbers else file
    return f"{place}: {text}"
