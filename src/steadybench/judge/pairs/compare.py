"""Two sides' launches made into a row, and whether more pairs are worth their time."""

import math
from typing import NamedTuple

from msgspec import Struct, structs

from steadybench.judge.rows import notes_of, row_for
from steadybench.judge.verdict import (
    MEAN_THRESHOLD,
    Estimate,
    exceeds,
    held_to_limit,
    threshold_of,
    with_verdict,
    without_undone_gain,
    worse_of,
)
from steadybench.model import metrics
from steadybench.model.comparison import DEFAULT_THRESHOLD, JUDGED, Row, Verdict
from steadybench.model.display_units import with_units
from steadybench.model.method_settings import CLOCK
from steadybench.model.notes.building import Lost
from steadybench.model.notes.checking import Checking
from steadybench.model.notes.judging import Judging, PairJudging
from steadybench.model.notes.measuring import Measuring
from steadybench.model.paired import Paired
from steadybench.model.plan import HARNESSES
from steadybench.model.ranking import change_of
from steadybench.model.result import COUNTED_BY, Result
from steadybench.model.text import counted
from steadybench.model.units import conversion
from steadybench.stats.noise import STEADIER
from steadybench.stats.paired import (
    FEWEST_PAIRS,
    INTERVAL_ALPHA,
    PAIRS_TO_CLEAR,
    alpha_at,
    estimate_change,
    looks,
)

_IDLE_CALL, _FIRST_OVER_IDLE = 1000, 1000  # nanoseconds; times


class PairRule(Struct, frozen=True):
    threshold: float = DEFAULT_THRESHOLD
    max_pairs: int = 20
    benchmarks: int = 1  # how many results the comparison judges

    def alpha(self, pairs: int) -> float:
        return alpha_at(pairs, self.max_pairs, self.benchmarks)


class PairedSeries(NamedTuple):
    """One figure of a result, such as its median, in the new side's unit."""

    base: float
    new: float
    statistic: str
    differences: list[float]  # new minus base, on the scale of `stats.table.relative`
    divisor: float = 0.0


def judge_pairs(paired: Paired, rule: PairRule, baseline: str = "base") -> Row:
    """The verdict on the pairs so far. It holds wherever `can_stop` or a time limit stopped."""
    row = _judged(paired, rule, baseline)
    if not _is_final(row, rule):  # the clock or repeating counts stopped it: this is its last look
        row = _judged(paired, rule, baseline, is_last=True)
    if paired.new and row.verdict != "failed":
        row = held_to_limit(row, paired.new)
    advice = [_advice(row.pairs or 0, paired, rule)] if row.verdict == "inconclusive" else []
    if _follows_speed(paired, rule) and row.verdict in JUDGED:
        row, advice = structs.replace(row, verdict="inconclusive"), []
    if paired.base and paired.new:
        row = without_undone_gain(row, paired.new, [paired.base])
    if row.verdict == "unchanged" and any(k.is_kind_of(n) for n in paired.notes for k in Lost):
        row = structs.replace(row, verdict="inconclusive")  # and no more pairs would settle it
    row = _unless_used_up(row, paired)
    notes = dict.fromkeys((*advice, *_cache_notes(row, paired), *row.notes, *_side_notes(paired)))
    method = None if paired.new and paired.new.is_observed else paired.method
    return structs.replace(row, notes=tuple(notes), pairs=row.pairs or 0, method=method)


def can_stop(paired: Paired, rule: PairRule) -> bool:
    """Asked after every pair. False means that another pair is worth its time."""
    if _repeats(paired, rule):
        return _judged(paired, rule, "", is_last=True).verdict != "inconclusive"
    return _follows_speed(paired, rule) or _is_final(_judged(paired, rule, ""), rule)


def _repeats(paired: Paired, rule: PairRule) -> bool:
    """Whether it is a count of instructions on which each side's launches all but agree."""
    if not (paired.base and paired.new and COUNTED_BY in paired.new.evidence):
        return False
    most = STEADIER * threshold_of(paired.new, rule.threshold)
    sides = paired.base.samples, paired.new.samples
    return all(len(own) >= FEWEST_PAIRS and max(own) <= min(own) * (1 + most) for own in sides)


def _follows_speed(paired: Paired, rule: PairRule) -> bool:
    """Whether it counts a program that fills a time, and so makes fewer calls of slower code."""
    new = paired.new
    may = (
        new
        and len(new.samples) >= FEWEST_PAIRS
        and any(map(Measuring.SELF_TIMED.is_kind_of, new.notes))
    )
    return bool(may) and not _repeats(paired, rule)


def _is_final(row: Row, rule: PairRule) -> bool:
    if row.pairs is None or row.pairs >= rule.max_pairs:
        return True
    if row.pairs not in looks(rule.max_pairs) or row.verdict == "inconclusive":
        return False
    enough = row.pairs >= min(PAIRS_TO_CLEAR, rule.max_pairs // 2)
    return row.verdict != "unchanged" or enough or row.base == row.new == 0


def _judged(paired: Paired, rule: PairRule, baseline: str, *, is_last: bool = False) -> Row:
    base, new, series = paired.base, paired.new, series_of(paired)
    if base is None or new is None or not series:
        return _unjudged(base, new, baseline)
    pairs = len(paired.log_ratios) or min(len(base.samples), len(new.samples))
    blank = row_for(new, baseline, "inconclusive", pairs=pairs)
    alpha = rule.alpha(rule.max_pairs if is_last else pairs)
    threshold, (values, *means) = threshold_of(new, rule.threshold), series
    floor_share = STEADIER if new.is_observed else 1.0
    row = _estimated(blank, values, threshold, alpha, paired.margin, floor_share)
    for mean in means:
        of_mean = _estimated(blank, mean, max(threshold, MEAN_THRESHOLD), alpha, paired.margin)
        row = worse_of(row, of_mean)
    return row


def series_of(paired: Paired) -> list[PairedSeries]:
    """That of the values, then that of their means if they are medians. None without values."""
    base, new, ratios = paired.base, paired.new, paired.log_ratios
    if base is None or new is None or base.value is None or new.value is None:
        return []
    if (factor := conversion(base.unit, new.unit)) is None or _other_clock(base, new):
        return []
    launches = [(old * factor, now) for old, now in zip(base.samples, new.samples, strict=False)]
    if new.statistic not in ("", "median"):
        return [_of_launches(base.value * factor, new.value, new.statistic, launches)]
    values = _of_launches(base.value * factor, new.value, "", launches)
    if ratios:
        differences = [ratio - math.log(factor) for ratio in ratios]
        values = values._replace(differences=differences, divisor=0.0)
    if ratios and len(paired.mean_shifts) == len(ratios):  # the means of the iterations
        differences = [sum(both) for both in zip(differences, paired.mean_shifts, strict=True)]
        levels = (base.mean or base.value) * factor, new.mean or new.value
        return [values, PairedSeries(*levels, "mean", differences)]
    if not launches:
        return [values]
    old, now = map(metrics.mean, zip(*launches, strict=True))
    return [values, _of_launches(old, now, "mean", launches)]


def _of_launches(
    base: float, new: float, statistic: str, launches: list[tuple[float, float]]
) -> PairedSeries:
    """A statistic, such as p99, is taken from each of a few interleaved subsets of the launches."""
    if compute := metrics.statistic(statistic):
        subsets = filter(None, (launches[at::PAIRS_TO_CLEAR] for at in range(PAIRS_TO_CLEAR)))
        launches = [(compute([p[0] for p in own]), compute([p[1] for p in own])) for own in subsets]
    if all(old > 0 and now > 0 for old, now in launches):
        return PairedSeries(base, new, statistic, [math.log(b) - math.log(a) for a, b in launches])
    divisor = max(abs(value) for pair in launches for value in pair) or 1.0
    differences = [now / divisor - old / divisor for old, now in launches]
    return PairedSeries(base, new, statistic, differences, divisor)


def _estimated(
    row: Row,
    series: PairedSeries,
    threshold: float,
    alpha: float,
    margin: float,
    floor_share: float = 1.0,
) -> Row:
    base, new, statistic, differences, divisor = series
    if len(differences) < FEWEST_PAIRS:
        return structs.replace(row, base=base, new=new, change=change_of(base, new))
    least = threshold * (abs(base) / divisor if divisor else 1)
    may_trim = not metrics.sees_stalls(statistic)  # or the very tail that it measures would go
    found, outliers = estimate_change(differences, least, floor_share, may_trim=may_trim)
    half_width, critical = (
        math.hypot(found.half_width(each), margin) for each in (INTERVAL_ALPHA, alpha)
    )
    estimate = Estimate(base, new, found.mean, half_width, critical, divisor)
    # The pairs know the change better than the two levels do, so the row's values show theirs.
    shown = base + found.mean * divisor if divisor else base * (1 + estimate.fraction(found.mean))
    if math.isfinite(shown) and not math.isclose(shown, new):
        estimate = estimate._replace(new=shown)
    is_short = (row.pairs or 0) < metrics.samples_needed(statistic)
    if is_short and not exceeds(base, estimate.new, threshold):  # the tail has not been seen yet
        estimate = estimate._replace(half_width=math.inf)
    if outliers and base:
        change = estimate.fraction(metrics.median(outliers))
        note = PairJudging.SPLIT(count=len(outliers), pairs=len(differences), change=change)
        row = structs.replace(row, notes=(note,))
    return with_verdict(row, estimate, threshold)


def _unjudged(base: Result | None, new: Result | None, baseline: str) -> Row:
    if new is None:
        if base is None:
            raise ValueError("a pair needs at least one side")
        verdict: Verdict = "missing" if base.status == "ok" else base.status
        return row_for(base, baseline, verdict, base=base.value, new=None)
    if base and base.status == "failed":
        return row_for(new, baseline, "failed")
    if new.status != "ok":
        unit = new.unit or (base.unit if base else "")
        value = base.value if base and base.unit == unit else None
        # A project's own benchmark that only its new code skips has been lost, like a deleted one.
        is_lost = new.status == "skipped" and new.suite in HARNESSES and base and base.value
        return row_for(new, baseline, "missing" if is_lost else new.status, base=value, unit=unit)
    if base is None or base.value is None:
        return row_for(new, baseline, "new")
    if note := _other_clock(base, new):
        return row_for(new, baseline, "incomparable", base=base.value, notes=(note,))
    notes = (Judging.OTHER_UNIT(old=base.unit or "no unit", new=new.unit or "no unit"),)
    return row_for(new, baseline, "incomparable", base=base.value, base_unit=base.unit, notes=notes)


def _other_clock(base: Result, new: Result) -> str | None:
    old, now = base.settings.get(CLOCK), new.settings.get(CLOCK)
    return Checking.OTHER_CLOCK(old=old, new=now) if old and now and old != now else None


def _unless_used_up(row: Row, paired: Paired) -> Row:
    """Where later calls do next to nothing, only the first tells of the work."""
    old, now = paired.first_calls
    level = max(row.base or 0.0, row.new or 0.0)
    is_idle = level * (conversion(row.unit, "ns") or math.inf) < _IDLE_CALL
    if not (is_idle and old and now and old > _FIRST_OVER_IDLE * level and now > 2 * old):
        return row
    base, new = with_units(row.unit, old, now)
    verdict = "inconclusive" if row.verdict in ("unchanged", "improved") else row.verdict
    note = Checking.ONLY_FIRST(base=base, new=new)
    return structs.replace(row, verdict=verdict, notes=(note, *row.notes))


def _cache_notes(row: Row, paired: Paired) -> list[str]:
    """If the first call saves under half of what later ones do, and would have shown more."""
    old, now = paired.first_calls
    is_time = paired.new and paired.new.lower_is_better and not paired.new.statistic
    if not (row.verdict == "improved" and is_time and old and now and row.base):
        return []
    saved = row.base - (row.new or 0.0)
    if saved < old / 4 or old - now > saved / 2:
        return []
    base, new = with_units(row.unit, old, now)
    return [Checking.FIRST_NO_FASTER(base=base, new=new)]


def _side_notes(paired: Paired) -> list[str]:
    sides = {"base": paired.base, "new": paired.new}
    base, new = (notes_of(result) if result else () for result in sides.values())
    failed = [side for side, result in sides.items() if result and result.status == "failed"]
    return [
        *new,
        *(PairJudging.BASE_SIDE(note=note) for note in base if note not in new),
        *(PairJudging.FAILED_ON(side=side) for side in failed if len(failed) == 1 and paired.base),
        *paired.notes,
    ]


def _advice(pairs: int, paired: Paired, rule: PairRule) -> str:
    if pairs < FEWEST_PAIRS:
        return PairJudging.TOO_FEW(pairs=counted(pairs, "pair"), least=FEWEST_PAIRS)
    needed = metrics.samples_needed(paired.new.statistic) if paired.new else 0
    kind = PairJudging.NEEDS_TIME if pairs < rule.max_pairs else PairJudging.NEEDS_PAIRS
    return kind(pairs=pairs, more=max(3 * pairs, needed))
