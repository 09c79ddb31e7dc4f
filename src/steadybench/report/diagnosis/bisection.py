"""How a bisection ended, in each format."""

from steadybench.model.bisection import Bisection, Step
from steadybench.model.comparison import Row
from steadybench.model.secrets import masked
from steadybench.model.text import counted, printable
from steadybench.report.comparison.causes import cause_lines
from steadybench.report.output import formatting, json_csv, markup
from steadybench.report.output.tables import render_table

_MOST_SUSPECTS = 20
_PURPOSES = {"ends": "Ends", "probe": "Probe", "confirm": "Confirming"}


def render_bisection(found: Bisection, style: str) -> str:
    found = masked(found)
    if style == "json":
        return json_csv.strict_json(found.to_json())
    if style == "csv":
        return render_table("steps", _steps(found), style)
    answer, *details = _sentences(found)
    rows = found.rows or found.ends
    table = render_table("rows", list(map(_row, rows)), style) if rows else ""
    if style == "markdown":
        items = "".join(f"- {markup.prose(text)}\n" for text in details)
        return f"**{markup.prose(answer)}**\n\n{items}\n{table}"
    return "\n".join([*map(printable, [answer, *details]), "", table]).rstrip() + "\n"


def step_line(step: Step) -> str:
    lead = f"{_PURPOSES[step.purpose]}: {_hash(step.commit)} against {_hash(step.base)}"
    if step.problem or not step.rows:
        return f"{lead}: stepping over it: {step.problem or 'the benchmark is not there'}"
    row = max(step.rows, key=lambda row: abs(row.change or 0))
    others = f", and {len(step.rows) - 1} more" if step.rows[1:] else ""
    if not row.pairs:
        return f"{lead}: {row.label} {'; '.join([row.verdict, *row.notes])}{others}"
    pairs = counted(row.pairs, "pair")
    return f"{lead}: {row.label} {formatting.row_change(row)} in {pairs}{others}"


def _sentences(found: Bisection) -> list[str]:
    ends = f"{_hash(found.good)} and {_hash(found.bad)}"
    suspects = [f"{_hash(c)} {found.subjects.get(c, '')}" for c in found.suspects[:_MOST_SUSPECTS]]
    match found.outcome:
        case "found":
            lines = [f"Culprit: {found.culprit} {found.subjects.get(found.suspects[0], '')}"]
        case "ambiguous":
            lines = [
                f"No single culprit: it is one of {counted(len(found.suspects), 'commit')}, "
                "and all but the last cannot be built or measured.",
                *suspects,
            ]
        case "unconfirmed":
            lines = [
                f"No culprit: {ends} differ, but the last suspect, {suspects[-1]}, does not "
                "differ from the commit before it.",
                "The change may be the sum of several small ones, or the machine too noisy.",
            ]
        case "same":
            lines = [
                f"No culprit: {ends} do not differ here, so the cause is outside the code.",
                f"What else changed: {'; '.join(found.causes)}."
                if found.causes
                else "No stored runs of these commits show what else changed.",
            ]
            if seen := max((row.resolution or 0 for row in found.ends), default=0):
                lines.append(f"A change of {formatting.percent(seen, '')} would have been seen.")
        case _:
            lines = [f"No culprit: it could not be told whether {ends} differ."]
    for one in (one for one in found.rows if one.causes and found.outcome != "unconfirmed"):
        lines += (f"In {one.label}, {line}" for line in cause_lines(one.causes))
    if row := found.followed:
        lines.append(
            f"Over the whole range, {row.label} {row.verdict}: {formatting.row_change(row)}."
        )
    if found.causes and found.outcome != "same":
        lines.append(f"What else changed: {'; '.join(found.causes)}.")
    lines += [f"{note[:1].upper()}{note[1:]}." for note in found.notes]
    if found.steps:
        lines.append(f"{counted(len(found.steps), 'measurement')} of {found.builds} commits.")
    return lines


def _row(row: Row) -> dict[str, str]:
    return {
        "benchmark": row.label,
        "before": formatting.value(row.base, row.unit),
        "after": formatting.value(row.new, row.unit),
        "change": formatting.row_change(row),
        "interval": formatting.interval(row),
        "verdict": "; ".join([row.verdict, *row.notes]),
    }


def _steps(found: Bisection) -> list[dict[str, object]]:
    columns = ("suite", "label", "verdict", "change", "pairs")
    return [
        {"purpose": step.purpose, "base": step.base, "commit": step.commit}
        | {column: getattr(row, column, None) for column in columns}
        | {"culprit": step.commit == found.culprit, "problem": step.problem}
        for step in found.steps
        for row in step.rows or [None]
    ]


def _hash(commit: str) -> str:
    return formatting.short_hash(commit)
