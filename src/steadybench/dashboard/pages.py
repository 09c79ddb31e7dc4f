"""The page of one run, A/B comparison or profile: a data file, and its line in the lists."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct, to_builtins

from steadybench.dashboard.figures import figures_of, has_figures
from steadybench.dashboard.files import Data, File, named_by_content
from steadybench.dashboard.runs import run_entry
from steadybench.dashboard.sweeps import sweeps_data
from steadybench.dashboard.versus import versus_data
from steadybench.judge.rows import notes_of
from steadybench.model.benchmark import Info
from steadybench.model.comparison import JUDGED, Comparison, Row
from steadybench.model.method_settings import CLOCK
from steadybench.model.metrics import without_metric
from steadybench.model.profile import Function, Profile
from steadybench.model.result import Result
from steadybench.model.secrets import masked
from steadybench.model.sweeps import with_sweeps_in_order
from steadybench.report.comparison.causes import cause_lines
from steadybench.report.comparison.grouping import group_by
from steadybench.report.comparison.headline import headline
from steadybench.report.comparison.run_facts import facts
from steadybench.report.comparison.small_changes import small_changes
from steadybench.report.comparison.unresolved import noisy_line
from steadybench.report.diagnosis import profile as profile_report
from steadybench.report.diagnosis.flamegraph import flame_graph

_LONGEST_REASON = 100  # in a chart; the run's page has all of it


class Unmeasured(NamedTuple):
    """A result that failed or was skipped."""

    suite: str
    label: str
    status: str
    reason: str
    info: Info


class Listing(Struct, frozen=True, array_like=True):
    """What the rest of the site knows of a page."""

    entry: Data
    units: list[str] = []
    stops: list[Unmeasured] = []
    noisy: str = ""  # the line that stands for its noisy rows


def run_page(comparison: Comparison, guessed: bool, current: bool) -> tuple[Listing, File]:
    """`guessed`: the run did not record its baseline. `current`: its rows tell what is open."""
    results = comparison.run.results
    places = {result.key: place for place, result in enumerate(results)}
    rows = with_sweeps_in_order(comparison.rows)
    data = _report_data(comparison, rows) | {
        "guessed": guessed,
        "current": current,
        "results": [_result(result, result.status != "ok") for result in results],
        "rows": [_row_of_run(row, results, places.get(row.key)) for row in rows],
    }
    stops = [
        Unmeasured(*result.key, result.status, (result.reason or "")[:_LONGEST_REASON], result.info)
        for result in results
        if result.status != "ok"
    ]
    return _listed("run", _summary(comparison), data, _units(comparison), stops)


def ab_page(comparison: Comparison) -> tuple[Listing, File]:
    sides = [
        {
            "variant": run.variant,
            "is_base": run is comparison.base_run,
            "results": [_result(result, True) for result in run.results],
        }
        for run in (comparison.base_run, *comparison.new_runs)
        if run
    ]
    rows = with_sweeps_in_order(comparison.rows)
    results = {(run.variant, one.key): one for run in comparison.new_runs for one in run.results}

    def result_of(row: Row) -> Result | None:
        return results.get((row.variant or comparison.run.variant, row.key))

    data = _report_data(comparison, rows) | {
        "sides": sides,
        "rows": [_row(row, result_of(row)) | _profiles_of(row, comparison) for row in rows],
        "profiles": [profile.graph for profile in comparison.profiles],
    }
    return _listed("ab", _summary(comparison), data, _units(comparison))


def profile_page(profile: Profile) -> tuple[Listing, File]:
    header, rows = profile_report.function_table(profile)
    entry = {
        "name": profile.name,
        "date": round(profile.date.timestamp()),
        "suite": profile.suite,
        "label": profile.label,
        "variant": profile.variant,
        "source": profile.source,
        "answer": profile_report.answer(profile),
        "change": None if profile.base is None else profile.new / profile.base - 1,
        "graph": profile.graph,
    }
    data = {
        "summary": profile_report.summary(profile),
        "notes": profile.notes,
        "header": header,
        "rows": rows,
        "figures": list(map(_figures_by_title, profile_report.shown(profile))),
        "graph": flame_graph(profile),
    }
    return _listed("profile", entry, data)


def setup_of(result: Result) -> Data:
    """How a result was launched, and what served it."""
    fields = {
        "command": result.command,
        "env": list(result.env.items()),
        "evidence": [*result.evidence.items(), *result.settings.items()],
        "device": result.device,
        "without_gpu": result.without_gpu,
        "suite_version": result.info.suite_version,
        "suite_url": result.info.suite_url,
    }
    return {name: value for name, value in fields.items() if value}


def _profiles_of(row: Row, comparison: Comparison) -> Data:
    """Only what regressed was profiled. An older release's profile does not name its side."""
    if row.verdict != "regressed":
        return {}
    sides = {row.variant} if comparison.further_runs else {row.variant, None}
    keys = {(row.suite, without_metric(name)) for name in row.names}
    own = (p for p in comparison.profiles if p.variant in sides and (p.suite, p.label) in keys)
    return {"profiles": [profile.graph for profile in own]}


def _figures_by_title(function: Function) -> Data:
    """What a profile's table is sorted by, since its cells are text."""
    return dict.fromkeys(("New", "Share", "Cost"), function.new) | {
        "Slower by": function.gain,
        "Base": function.base,
        "Count": function.new_count,
    }


def _listed(
    kind: str, entry: Data, data: Data, units: Sequence[str] = (), stops: Sequence[Unmeasured] = ()
) -> tuple[Listing, File]:
    file, noisy = named_by_content(kind, data), data.get("noisy", "")
    return Listing(entry | {"file": file.name.removesuffix(".js")}, [*units], [*stops], noisy), file


def _summary(comparison: Comparison) -> Data:
    """The run's entry, with how many results had each status and verdict."""
    run, rows = comparison.run, comparison.rows
    verdicts = Counter[str](
        verdict for verdict, *_ in {(r.outcome, r.key, r.variant) for r in rows}
    )
    statuses = Counter[str](result.status for result in run.results)
    entry = run_entry(run)
    if run.in_range:  # its own date is that of its commit
        entry["measured"] = round(run.in_range.measured.timestamp())
    return entry | {
        "counts": dict(sorted((verdicts | statuses).items())),
        "baselines": list(dict.fromkeys(row.baseline for row in rows if row.baseline)),
    }


def _report_data(comparison: Comparison, rows: Sequence[Row]) -> Data:
    versus = versus_data(comparison)
    # Under `ab` the sides are what is compared, so their curves stay.
    tabled = set() if comparison.base_run else {key for one in versus for key in one["members"]}
    judged = (row for row in comparison.rows if row.verdict in JUDGED)
    sides = group_by(judged, lambda row: (row.baseline, row.variant)).values()
    return ({"versus": versus} if versus else {}) | {
        "answer": headline(comparison, judging=False),
        "noisy": noisy_line(comparison.rows),
        "slower": any(small_changes(own, comparison.threshold, worse=True) for own in sides),
        "facts": facts(comparison),
        "platform": list(comparison.run.platform.items()),
        "sweeps": sweeps_data(comparison, rows, tabled),
    }


def _units(comparison: Comparison) -> list[str]:
    runs = filter(None, (comparison.base_run, *comparison.new_runs))
    return sorted({result.unit for run in runs for result in run.results})


def _result(result: Result, with_setup: bool) -> Data:
    """A measured point's setup is in its benchmark's file, where many points share it."""
    fields = {
        "samples": len(result.samples) > 1 and result.samples,
        "reason": result.reason,
        "remarks": [note for note in notes_of(result) if note != result.reason],
        "gpu": result.gpu,
        "clock": result.settings.get(CLOCK),
        "figures": has_figures(result) and figures_of(result, result.rates, [result.value]),
        "host": result.host,
        "output": result.status == "failed" and masked(result.output, field="output"),
        "setup": with_setup and setup_of(result),
        "higher_is_better": not result.lower_is_better,
        "reference": result.reference_value,
        "stopped": result.status != "ok" and result.status,
    }
    known = {"suite": result.suite, "label": result.label, "value": result.value}
    return known | {"unit": result.unit} | {name: value for name, value in fields.items() if value}


def _row(row: Row, result: Result | None) -> Data:
    fields: Data = to_builtins(row, enc_hook=str)
    if fields.pop("work", None) or (result and has_figures(result)):
        fields["figures"] = figures_of(result, row.rates, [row.base, row.new])
    if row.causes:
        fields["causes"] = list(map(str, cause_lines(row.causes)))
    return fields


def _row_of_run(row: Row, results: Sequence[Result], place: int | None) -> Data:
    """Labels are most of a page's bytes, so a row refers to its result, if the run has one."""
    if place is None:
        return _row(row, None)
    fields = _row(row, results[place])
    del fields["suite"], fields["label"]
    return fields | {"result": place}
