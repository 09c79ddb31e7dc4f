"""The first line of a comparison's report."""

from collections import Counter
from collections.abc import Sequence

from steadybench.model.comparison import JUDGED, Comparison, Row
from steadybench.model.result import Key
from steadybench.model.text import counted
from steadybench.report.comparison.grouping import by_baseline, by_side

LIMITS = "the limits"  # what a row without a baseline was judged against
_COUNTED = ("improved", "inconclusive", "unchanged", "incomparable", "new")


def headline(comparison: Comparison, *, judging: bool = True) -> str:
    """The whole outcome in one line. Without `judging`, nobody expected a verdict."""
    rows, several = comparison.rows, bool(comparison.further_runs)
    base = [comparison.base_run] if comparison.of_commands and comparison.base_run else []
    outcomes: list[tuple[str, str | None, Key]] = [
        (result.status, run.variant if several or base else None, result.key)
        for run in (*base, *comparison.new_runs)
        for result in run.results
    ]
    if not base:
        outcomes += [(row.verdict, row.variant if several else None, row.key) for row in rows]
    statuses = Counter(status for status, *_ in set(outcomes))
    counts = (
        f"{statuses['ok']} measured, {statuses['failed']} failed, {statuses['missing']} missing"
    )
    if statuses["skipped"]:
        counts += f", {statuses['skipped']} skipped"
    sentences = []
    if comparison.measured_nothing and not statuses["ok"]:
        sentences.append("Nothing was measured.")
    elif judging and comparison.judged_nothing:
        sentences.append(f"Nothing was judged{'' if rows else ': there is no baseline yet'}.")
    if statuses["failed"] or statuses["missing"]:
        sentences.append("Incomplete.")
    for baseline, own in by_baseline(rows).items():
        sides = by_side(own) if several and not base else {None: own}
        sentences += [_against(baseline, side, members) for side, members in sides.items()]
        if theirs := sum(row.open_on_baseline for row in own):
            sentences.append(f"{counted(theirs, 'regression')} already open on {baseline}.")
    if still_open := {row.key for row in rows if row.is_open}:
        sentences.append(f"{counted(len(still_open), 'open regression')}.")
    if rows and not any(row.baseline for row in rows):
        sentences.append("There is no baseline yet.")
    return " ".join([*sentences, f"{counts}."])


def _against(baseline: str, side: str | None, rows: Sequence[Row]) -> str:
    verdicts = Counter[str](row.verdict for row in rows)
    if verdicts["regressed"]:
        lead = f"{verdicts['regressed']} regressed against"
    elif verdicts["inconclusive"]:
        lead = "No clear regression against"
    elif any(verdicts[word] for word in JUDGED):
        lead = f"No {'new ' if any(row.is_open for row in rows) else ''}regression against"
    else:
        lead = "Nothing could be compared with"
    others = ", ".join(f"{verdicts[word]} {word}" for word in _COUNTED if verdicts[word])
    sentence = f"{lead} {baseline or LIMITS}{f' ({others})' if others else ''}."
    return f"{side}: {sentence}" if side else sentence
