"""Everything that the pages show, split into files that are loaded only when needed."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct

from steadybench.dashboard import benchmarks, events, runs
from steadybench.dashboard.history import History, file_of
from steadybench.dashboard.latest import latest_data
from steadybench.dashboard.profiles import profile_data, profile_entry
from steadybench.dashboard.runs import Judged
from steadybench.judge.changes import find_changes, fit_of
from steadybench.model.benchmark import Info
from steadybench.model.change import Acceptance, Changes
from steadybench.model.comparison import Comparison
from steadybench.model.profile import Profile
from steadybench.model.result import Key
from steadybench.model.run import Run

# Of each, the first screen has the latest. The rest are a click away.
_MOST_NAMES, _MOST_COMPARISONS, _MOST_WARNINGS = 500, 5, 50


class Contents(Struct, frozen=True, kw_only=True):
    runs: Sequence[Run]  # name by name, each oldest first
    tracked: Sequence[str]
    judged: Container[tuple[str, str]]  # the name and id of each run that gets verdicts
    # Of those runs. It is called as late as can be, since it may still be at work.
    verdicts: Callable[[], Mapping[tuple[str, str], Judged]]
    comparisons: Sequence[Comparison]  # from `ab`, oldest first
    profiles: Sequence[Profile]  # oldest first
    acceptances: Sequence[Acceptance]
    descriptions: Mapping[Key, Info]  # for results that do not describe themselves
    threshold: float
    warnings: Sequence[str]


def data_files(contents: Contents) -> Iterator[tuple[str, Any]]:
    """The name and the value of each file."""
    fit = fit_of(contents.runs, contents.threshold)
    history = History(contents.runs, fit, contents.descriptions)
    changes = find_changes(
        contents.runs, threshold=contents.threshold, acceptances=contents.acceptances, fit=fit
    )
    by_key = defaultdict(list)
    for change in changes.changes:
        by_key[change.suite, change.label].append(events.change_data(change, history))
    for key, subject in history.subjects.items():
        yield file_of("benchmark", *key), benchmarks.benchmark_data(subject, by_key[key])
    yield "latest", latest_data(history)
    yield "events", [events.event_data(event, event.changes, history) for event in changes.events]

    values, by_number = runs.values_by_run(history), {}
    judged = [(run.name, run.id) in contents.judged for run in contents.runs]
    for number in sorted(range(len(judged)), key=judged.__getitem__):
        run = contents.runs[number]
        rows, notes, guessed = contents.verdicts()[run.name, run.id] if judged[number] else Judged()
        comparison = Comparison(run=run, rows=rows, notes=notes, threshold=contents.threshold)
        by_number[number] = runs.run_summary(comparison)
        yield file_of("run", run.name, run.id), runs.run_data(comparison, values[number], guessed)
    summaries = [by_number[number] for number in sorted(by_number)]

    comparisons = [runs.ab_entry(comparison) for comparison in contents.comparisons]
    for entry, comparison in zip(comparisons, contents.comparisons, strict=True):
        yield entry["file"], runs.ab_data(comparison)

    profiles = [profile_entry(profile) for profile in contents.profiles]
    for entry, profile in zip(profiles, contents.profiles, strict=True):
        yield entry["file"], profile_data(profile)

    catalogue = {
        "runs": runs.run_index(contents.runs, summaries),
        "benchmarks": [benchmarks.catalogue_entry(s, history) for s in history.subjects.values()],
        "tracked": contents.tracked,
        "comparisons": comparisons,
        "profiles": profiles,
    }
    yield "catalogue", catalogue
    yield "overview", _overview(contents, history, changes, summaries, comparisons)


def _overview(
    contents: Contents,
    history: History,
    changes: Changes,
    summaries: list[dict[str, Any]],
    comparisons: list[dict[str, Any]],
) -> dict[str, Any]:
    latest = {summary["name"]: summary for summary in summaries}
    tracked = set(contents.tracked)
    newest_first = sorted(latest.values(), key=lambda summary: -summary["date"])
    watched = [event for event in changes.events if event.name in tracked]
    return {
        "tracked": [s for s in newest_first if s["name"] in tracked][:_MOST_NAMES],
        "others": [s for s in newest_first if s["name"] not in tracked][:_MOST_NAMES],
        "comparisons": comparisons[::-1][:_MOST_COMPARISONS],
        "regressed": events.leading_events(watched, "regressed", history),
        "improved": events.leading_events(watched, "improved", history),
        "warnings": contents.warnings[:_MOST_WARNINGS],
        "totals": {
            "runs": len(summaries),
            "names": len(latest),
            "benchmarks": len(history.subjects),
            "comparisons": len(comparisons),
            "warnings": len(contents.warnings),
        },
    }
