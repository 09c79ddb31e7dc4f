"""The first screen: what `status` tells, and the greatest events. Its size has a bound."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from steadybench.dashboard.events import greatest
from steadybench.dashboard.files import Data
from steadybench.dashboard.lines import Section
from steadybench.dashboard.pages import Listing
from steadybench.model.benchmark import Info
from steadybench.model.comparison import Row
from steadybench.model.result import Key
from steadybench.model.status import Standing, Status
from steadybench.report.history.status import findings, overdue_sentence

# This many histories come with their worst rows. The rest of them are a click away.
_DETAILED, _MOST_ROWS = 8, 5
_LONGEST_NOTE = 300


def headline_data(status: Status) -> Data:
    """The first line of `status`. What is overdue depends on when the page is read."""
    dues = sorted({standing.due for standing in status.standings if standing.due})
    overdue = [
        (due.timestamp(), overdue_sentence(status, due + timedelta.resolution)) for due in dues
    ]
    return {"findings": findings(status), "overdue": overdue}


def standings_data(
    standings: Sequence[Standing], runs: Mapping[str, Sequence[Listing]], infos: Mapping[Key, Info]
) -> list[Data]:
    """The entry of each one's last run, with what is new and what is open."""

    def page(name: str, run_id: str) -> Listing:
        return next(run for run in reversed(runs[name]) if run.entry["id"] == run_id)

    def data(standing: Standing, most: int) -> Data:
        lists = {
            kind: {"count": len(rows), "rows": [_row(row, infos) for row in rows[:most]]}
            for kind, rows in {
                "regressed": standing.regressed,
                "open": standing.open,
                "broken": standing.broken,
            }.items()
        }
        before = standing.before and page(standing.name, standing.before.id).entry
        notes = [note[:_LONGEST_NOTE] for note in standing.notes[:most]]
        due = standing.due and round(standing.due.timestamp())
        last = page(standing.name, standing.last.id)
        facts = {"before": before, "notes": notes, "due": due, "noisy": last.noisy}
        counts = {"judged": standing.judged, "gone": standing.gone}
        return last.entry | lists | facts | counts

    return [data(one, _MOST_ROWS * (at < _DETAILED)) for at, one in enumerate(standings)]


def open_events(sections: Sequence[Section], verdict: str, infos: Mapping[Key, Info]) -> Data:
    """The greatest events among the open changes of one verdict, and how many there are."""
    found = [section.steps.open[verdict] for section in sections]
    leading = greatest([event for each in found for event in each.leading])

    def marked(change: Data) -> Data:
        return change | {"unstable": infos[change["suite"], change["label"]].unstable}

    return {
        "events": sum(each.events for each in found),
        "changes": sum(each.benchmarks for each in found),
        "leading": [event | {"changes": list(map(marked, event["changes"]))} for event in leading],
    }


def _row(row: Row, infos: Mapping[Key, Info]) -> Data:
    return {
        "suite": row.suite,
        "label": row.label,
        "verdict": row.verdict,
        "unit": row.unit,
        "levels": (row.base, row.new),
        "change": row.change,
        "open_since": row.open_since,
        "open_change": row.open_change,
        "open_steps": row.open_steps,
        "reason": row.notes[0][:_LONGEST_NOTE] if row.verdict == "failed" and row.notes else "",
        "unstable": infos.get(row.key, Info()).unstable,
    } | ({} if row.lower_is_better else {"lower_is_better": False})
