"""Job summaries under the headings that upstream's files have."""

from collections import Counter
from collections.abc import Callable, Sequence

from steadybench.model.comparison import Comparison, Row
from steadybench.model.ranking import largest_first
from steadybench.model.run import Run
from steadybench.model.text import counted
from steadybench.report.comparison.headline import headline
from steadybench.report.comparison.layout import Layout
from steadybench.report.comparison.markdown import (
    note_piece,
    open_part,
    problem_parts,
    verdict_table,
)
from steadybench.report.comparison.unresolved import noisy_line
from steadybench.report.comparison.versus_wording import versus_sentences
from steadybench.report.comparison.versus_writers import versus_parts
from steadybench.report.output.markup import SUMMARY_LIMIT, Part, Piece, Tier, fit, fold, prose


def execution_summary(run: Run, versus: tuple[Row, ...] = ()) -> str:
    """The text of `github_summary_exe.md`. `versus` has the rows of its implementations."""
    statuses = Counter(result.status for result in run.results)
    doubtful = sum(r.status == "ok" and bool(r.notes or not r.settled) for r in run.results)
    counts = {
        "Total": len(run.results),
        "Passed": statuses["ok"],
        "Failed": statuses["failed"],
        "Skipped": statuses["skipped"],
        "Warnings": doubtful + len(run.notes),
    }
    status = "Some benchmarks failed" if statuses["failed"] else "No benchmark failed"
    lines = "".join(f"- {name}: {count}\n" for name, count in counts.items())
    layout = Layout(Comparison(run=run, versus=versus))
    parts: list[Part | Piece] = [
        Piece(f"### Benchmarks Execution\n\n{lines}\n#### {status}\n\n", Tier.ANSWER),
        *map(note_piece, versus_sentences(layout.versus)),
        *versus_parts(layout.versus),
        fold(f"Failures ({statuses['failed']})", problem_parts(layout, "failed")),
        fold(f"Skipped ({statuses['skipped']})", problem_parts(layout, "skipped")),
    ]
    return fit([*parts, *map(note_piece, run.notes)], SUMMARY_LIMIT)


def regression_summary(
    comparison: Comparison,
    *,
    gates: Callable[[Row], bool] = lambda row: True,
    gating_name: str = "",
) -> str:
    """The text of `github_summary_reg.md`.

    `gates` says which regressions fail the job, and `gating_name` what to call those benchmarks.
    """
    layout = Layout(comparison)

    def listing(title: str, rows: Sequence[Row]) -> Part:
        return fold(f"{title} ({len(rows)})", [verdict_table(layout, rows)])

    regressed = largest_first(comparison.rows, "regressed")
    gating = [row for row in regressed if gates(row)]
    kind = f" in {gating_name}" if gating_name else ""
    outcome = f"{counted(len(gating), 'gating regression')}{kind}."
    answer = prose(f"{outcome} {headline(comparison)}")
    parts: list[Part | Piece] = [
        Piece(f"### Regressions and Improvements\n\n**{answer}**\n\n", Tier.ANSWER),
        listing(f"Gating regressions{kind}", gating),
        listing("Non-gating regressions", [row for row in regressed if not gates(row)]),
        open_part(layout),
        listing("Improvements", largest_first(comparison.rows, "improved")),
        listing("Inconclusive", largest_first(comparison.rows, "inconclusive")),
        *([note_piece(noisy)] if (noisy := noisy_line(comparison.rows)) else ()),
        listing("Missing", largest_first(comparison.rows, "missing")),
        fold("Implementations", versus_parts(layout.versus)),
        fold("Failures", problem_parts(layout, "failed")),
        *map(note_piece, layout.legend()),
    ]
    return fit(parts, SUMMARY_LIMIT)
