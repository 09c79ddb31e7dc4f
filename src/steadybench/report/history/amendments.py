"""The list that `amend` prints: a history's amendments and accepted changes, by date."""

from collections.abc import Collection, Sequence

from steadybench.model.amendment import (
    Act,
    Amendment,
    Exclusion,
    Rename,
    Reopening,
    Succession,
    Withdrawal,
    kind_of,
)
from steadybench.model.change import Acceptance
from steadybench.model.text import counted
from steadybench.report.output import formatting
from steadybench.report.output.tables import render_table


def render_amendments(
    amendments: Sequence[Amendment],
    style: str,
    void: Collection[str] = (),
    acceptances: Sequence[Acceptance] = (),
) -> str:
    lines = [
        (one.date, one.id, kind_of(one.act), one.id not in void, _effect(one.act), one.note)
        for one in amendments
    ]
    for one in acceptances:
        changes = counted(len(one.benchmarks), "change")
        what = f"{changes} of {one.name} at {formatting.instant(one.at)}"
        lines.append((one.date, "", "accept", True, what, one.note))
    entries = [
        {
            "id": identifier,
            "date": date,
            "kind": kind,
            "in_force": holds,
            "what": what,
            "note": note,
        }
        for date, identifier, kind, holds, what, note in sorted(lines)
    ]
    return render_table("amendments", entries, style)


def _effect(act: Act) -> str:
    match act:
        case Exclusion():
            return f"the run of {act.name} at {formatting.instant(act.at) if act.at else act.file}"
        case Rename():
            old, new = act.keys[0]
            names = (key[1] if old[0] == new[0] else ": ".join(key) for key in (old, new))
            others = f", and {len(act.keys) - 1} more" if len(act.keys) > 1 else ""
            return " is now ".join(names) + others
        case Succession():
            return f"{act.new} succeeds {act.old}"
        case Reopening():
            return f"{counted(len(act.accepted), 'change')} of event {act.event} in {act.name}"
        case Withdrawal():
            return f"amendment {act.amendment}"
