"""The data of stored profiles."""

from typing import Any

from steadybench.dashboard.history import file_of
from steadybench.model.profile import Profile
from steadybench.report.flamegraph import flame_graph
from steadybench.report.profile import answer, function_table, summary


def profile_entry(profile: Profile) -> dict[str, Any]:
    return {
        "name": profile.name,
        "date": round(profile.date.timestamp()),
        "suite": profile.suite,
        "label": profile.label,
        "answer": answer(profile),
        "file": file_of("profile", profile.graph),
    }


def profile_data(profile: Profile) -> dict[str, Any]:
    header, rows = function_table(profile)
    return {
        "summary": summary(profile),
        "notes": profile.notes,
        "header": header,
        "rows": rows,
        "graph": flame_graph(profile),
    }
