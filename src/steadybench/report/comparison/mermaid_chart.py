"""A Mermaid bar chart of the largest changes. Mermaid's gantt chart has room for long labels."""

import re
from collections.abc import Sequence

from steadybench.model.comparison import Row
from steadybench.report.comparison.layout import Layout
from steadybench.report.output import formatting
from steadybench.report.output.markup import block

_MOST_ROWS = 20
# Mermaid has no quoting that holds everywhere, so only these characters reach it.
_UNSAFE = re.compile(r"[^\w .,=/()+-]+")
_OPENING = [
    "---",
    "displayMode: compact",
    "---",
    "gantt",
    "    todayMarker off",
    "    dateFormat X",
    "    axisFormat %s",
]


def bar_chart(layout: Layout, rows: Sequence[Row]) -> str:
    """Both values of each row, as percentages of the larger. Empty if no row has two."""
    drawable = [row for row in rows if row.change is not None and (row.base or 0) > 0]
    largest = sorted(drawable, key=lambda row: -abs(row.change or 0))[:_MOST_ROWS]
    lines = []
    for number, row in enumerate(largest, 1):
        name = _UNSAFE.sub(" ", layout.title(row))[:200]
        base, new = row.base or 0.0, row.new or 0.0
        colour = {"regressed": "crit, ", "improved": "active, "}.get(row.verdict, "")
        lines.append(f"    section {number}")
        for text, value, tag in [(f"base - {name}", base, "done, "), ("new", new, colour)]:
            shown = _UNSAFE.sub(" ", formatting.value(value, row.unit))
            lines.append(f"    {text} ({shown}) : {tag}0, {100 * (value / max(base, new)):.0f}")
    return block("\n".join(_OPENING + lines), "mermaid") if lines else ""
