"""A comparison as a JSON document, or as CSV."""

from collections.abc import Iterable
from typing import Any

import msgspec

from steadybench.model.comparison import Comparison, Row
from steadybench.model.method_settings import CLOCK
from steadybench.model.rates import rate_fields
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.model.sweeps import with_sweeps_in_order
from steadybench.report.comparison.layer_overheads import layer_overheads
from steadybench.report.output.json_csv import csv_with_optional_columns

_RESULT_COLUMNS = "suite label status value unit lower_is_better settled samples reason notes"
_ROW_COLUMNS = (
    "baseline suite label group verdict unit base_unit lower_is_better base new change "
    "interval_low interval_high resolution pairs method notes"
)
_RATE_EXTRAS = "rate rate_unit peak_share device_time host_time"
_RESULT_EXTRAS = f"variant reference_value limit verdict max_rss clock {_RATE_EXTRAS}"
_ROW_EXTRAS = (
    "variant open_since_commit open_since_date open_change open_steps open_event "
    f"open_on_baseline accepted reference_value machine_change max_rss clock {_RATE_EXTRAS} "
    "case speedup"
)
_OF_RESULTS = ("reference_value", "max_rss", "device_time", "host_time")


def comparison_document(
    comparison: Comparison, with_results: bool, every_side: bool
) -> dict[str, Any]:
    run, document = comparison.run, comparison.to_json()
    if with_results:
        notes = list(dict.fromkeys([*run.notes, *comparison.notes]))
        has_rows = comparison.rows or comparison.versus
        document = run.to_json() | (document if has_rows else {}) | {"notes": notes}
        base = [comparison.base_run] if every_side and comparison.base_run else []
        if every_side or comparison.further_runs:
            document["results"] = [
                result.to_json() | {"variant": side.variant}
                for side in (*base, *comparison.new_runs)
                for result in side.results
            ]
    if cases := layer_overheads(run.results):
        document["layers"] = [case.to_json() for case in cases]
    return document


def run_csv(run: Run, rows: Iterable[Row] = ()) -> str:
    """For results without a baseline, of which only those beyond a limit have a verdict."""
    verdicts = {row.key: row.verdict for row in rows}
    entries = [
        msgspec.structs.asdict(result)
        | {"variant": run.variant, "verdict": verdicts.get(result.key)}
        | {"clock": result.settings.get(CLOCK)}
        | rate_fields(result.rates)
        for result in with_sweeps_in_order(run.results)
    ]
    return csv_with_optional_columns(_RESULT_COLUMNS, _RESULT_EXTRAS, entries)


def comparison_csv(comparison: Comparison, with_results: bool = False) -> str:
    """`with_results` adds a line for each result that no row has, so that none is lost."""
    own, versus = comparison.run.variant, comparison.versus
    beside = {
        (run.variant, result.key): {name: getattr(result, name) for name in _OF_RESULTS}
        for run in comparison.new_runs
        for result in run.results
    }
    in_rows = {row.key for row in (*versus, *comparison.rows)}
    rest = (one for one in comparison.run.results if one.key not in in_rows)
    alone = list(map(_row_without_baseline, rest)) if with_results and versus else []
    entries = [
        row_entry(row) | beside.get((own if row.case else row.variant or own, row.key), {})
        for rows in (versus, comparison.rows, alone)
        for row in with_sweeps_in_order(rows)
    ]
    return csv_with_optional_columns(_ROW_COLUMNS, _ROW_EXTRAS, entries)


def _row_without_baseline(result: Result) -> Row:
    return Row(
        baseline="",
        suite=result.suite,
        label=result.label,
        verdict="new" if result.status == "ok" else result.status,
        unit=result.unit,
        lower_is_better=result.lower_is_better,
        new=result.value,
        notes=tuple(filter(None, [result.reason, *result.notes])),
        group=result.info.group,
        clock=result.settings.get(CLOCK),
        variant=result.implementation.name if result.implementation else None,
        work=result.work,
        parameters=result.parameters,
        sweep=result.sweep,
    )


def row_entry(row: Row) -> dict[str, Any]:
    since = row.open_since
    return (
        msgspec.structs.asdict(row)
        | dict(zip(("interval_low", "interval_high"), row.interval or (), strict=False))
        | {"open_since_commit": since and since.commit, "open_since_date": since and since.date}
        | {"open_steps": row.open_steps or None, "speedup": row.speedup if row.case else None}
        | rate_fields(row.rates)
    )
