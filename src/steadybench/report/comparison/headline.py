"""The first line of a comparison's report, which says what is known."""

from collections import Counter
from collections.abc import Sequence

from steadybench.model.comparison import JUDGED, Comparison, Row
from steadybench.model.result import Key
from steadybench.model.text import counted
from steadybench.report.comparison.grouping import by_baseline, by_side, group_by
from steadybench.report.comparison.small_changes import small_changes
from steadybench.report.comparison.unresolved import bounds, remedy
from steadybench.report.comparison.versus_tables import versus_tables
from steadybench.report.comparison.versus_wording import versus_sentences
from steadybench.report.output import formatting

LIMITS = "the limits"  # what a row without a baseline was judged against
_COUNTED = ("accepted", "improved", "inconclusive", "noisy", "unchanged", "incomparable", "new")


def headline(comparison: Comparison, *, judging: bool = True) -> str:
    """The whole outcome in one line. Without `judging`, nobody expected a verdict."""
    rows, statuses = comparison.rows, _statuses(comparison)
    sentences = []
    has_no_value = comparison.measured_nothing and not statuses["ok"]
    if has_no_value:
        sentences.append("Nothing was measured.")
    elif judging and comparison.judged_nothing and not comparison.versus:
        sentences.append(f"Nothing was judged{'' if rows else ': there is no baseline yet'}.")
    if (statuses["failed"] or statuses["missing"]) and not has_no_value:
        lost = (f"{statuses[word]} {word}" for word in ("failed", "missing") if statuses[word])
        sentences.append(f"Incomplete: {' and '.join(lost)}.")
    # A regression sets the exit code, so it comes before the implementations.
    has_regressed = any(row.outcome == "regressed" for row in rows)
    versus = versus_sentences(versus_tables(comparison))
    sentences += versus * (not has_regressed)
    names_sides = comparison.further_runs and not comparison.of_commands
    for baseline, own in by_baseline(rows).items():
        for side, members in (by_side(own) if names_sides else {None: own}).items():
            sentence = _against(baseline or LIMITS, members, comparison.threshold)
            sentences += [f"{side}: {sentence}" if side else sentence] * (not has_no_value)
        if theirs := sum(row.open_on_baseline for row in own):
            sentences.append(f"{counted(theirs, 'regression')} already open on {baseline}.")
    if still_open := {row.key for row in rows if row.is_open}:
        sentences.append(f"{counted(len(still_open), 'open regression')}.")
    sentences += versus * has_regressed
    if rows and not any(row.baseline for row in rows):
        sentences.append("There is no baseline yet.")
    if any(result.without_gpu for result in comparison.results):
        sentences.append("Host costs only: no GPU ran.")
    counts = [f"{statuses['ok']} measured"]
    counts += [f"{statuses[word]} {word}" for word in ("failed", "missing")]
    counts += [f"{statuses['skipped']} skipped"] * bool(statuses["skipped"])
    return " ".join([*sentences, f"{', '.join(counts)}."])


def _statuses(comparison: Comparison) -> Counter[str]:
    """How many benchmarks have each status or verdict. Those of several sides count apart."""
    several = bool(comparison.further_runs)
    base = [comparison.base_run] if comparison.of_commands and comparison.base_run else []
    outcomes: set[tuple[str, str | None, Key]] = {
        (result.status, run.variant if several or base else None, result.key)
        for run in (*base, *comparison.new_runs)
        for result in run.results
    }
    if not base:
        outcomes |= {(r.verdict, r.variant if several else None, r.key) for r in comparison.rows}
    return Counter(status for status, *_ in outcomes)


def _against(baseline: str, rows: Sequence[Row], threshold: float) -> str:
    """One side against one baseline: the most important finding, and the other verdicts' counts."""
    judged = [row for row in rows if row.verdict in JUDGED]
    by_outcome: dict[str, list[Row]] = group_by(rows, lambda row: row.outcome)
    regressed, improved, inconclusive, noisy, unchanged = (
        by_outcome.get(word, [])
        for word in ("regressed", "improved", "inconclusive", "noisy", "unchanged")
    )
    advice = ""
    if not judged:
        finding = f"Nothing could be compared with {baseline}"
    elif regressed:
        finding = f"{len(regressed)} regressed against {baseline}"
    elif accepted := by_outcome.pop("accepted", []):
        finding = f"{counted(len(accepted), 'accepted regression')} against {baseline}"
    elif slower := small_changes(judged, threshold, worse=True):
        finding = _under_threshold(slower, judged, baseline, worse=True)
    elif improved and len(improved) >= len(inconclusive):
        finding = _moved(improved, judged, baseline, worse=False)
    elif inconclusive or not unchanged:
        unresolved = inconclusive + noisy
        which = _share(unresolved, judged) or "anything"
        finding = f"Could not tell whether {which} changed against {baseline}"
        # The noise of a machine can outlast any number of pairs.
        is_paired = any(row.pairs is not None for row in unresolved)
        advice = f"; {remedy(unresolved)} {'may' if is_paired else 'would'} settle it"
    elif faster := small_changes(judged, threshold, worse=False):
        finding = _under_threshold(faster, judged, baseline, worse=False)
    else:
        finding = _no_change(judged, noisy, baseline)
    counts = ", ".join(f"{len(by_outcome[word])} {word}" for word in _COUNTED if word in by_outcome)
    return f"{finding}{f' ({counts})' if counts else ''}{advice}."


def _no_change(judged: Sequence[Row], noisy: Sequence[Row], baseline: str) -> str:
    change = "new change" if any(row.is_open for row in judged) else "change"
    if noisy:
        share = _share(noisy, judged)
        return f"No {change} seen against {baseline}, but noise could hide one in {share}"
    widest = max(bounds(judged), default=0)
    ruled_out = f": a change of over {formatting.bound(widest)} is ruled out" if widest else ""
    return f"No {change} against {baseline}{ruled_out}"


def _under_threshold(
    moved: Sequence[Row], judged: Sequence[Row], baseline: str, *, worse: bool
) -> str:
    greatest = moved[0]
    size = "up to " * (len(moved) > 1) + formatting.row_change(greatest)
    where = f" in {greatest.label}" * (len(judged) > 1)
    return (
        f"{_moved(moved, judged, baseline, worse=worse)}, but under the threshold: "
        f"{size}{where}, interval {formatting.interval(greatest)}"
    )


def _moved(moved: Sequence[Row], judged: Sequence[Row], baseline: str, *, worse: bool) -> str:
    if all(formatting.is_speed(row.unit, row.lower_is_better) for row in moved):
        word = "Slower" if worse else "Faster"
    else:
        word = "Worse" if worse else "Better"
    share = _share(moved, judged)
    return f"{word} than {baseline}{f' in {share}' if share else ''}"


def _share(some: Sequence[Row], judged: Sequence[Row]) -> str:
    """As "3 of 40". Empty where they are all."""
    return f"{len(some)} of {len(judged)}" if len(some) < len(judged) else ""
