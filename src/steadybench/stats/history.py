"""The estimator against history: how far each series' newest value is from its level.

Assumes that a series keeps its level between steps, and that its noise has the tails of Student's
t. All of its constants are here, or in `noise`. `benchmarks/verdicts.py` scores them.
"""

from typing import NamedTuple

import numpy as np

from steadybench.stats.noise import (
    APART,
    ASSUMED_NOISE,
    DEGREES_OF_FREEDOM,
    ENOUGH_RUNS,
    HABIT,
    LEAST_NOISE,
    LEVEL_RUNS,
    ROUNDING,
    noise_of,
)
from steadybench.stats.steps import StepFit, fit_steps
from steadybench.stats.student_t import critical_t, two_sided_p
from steadybench.stats.table import (
    Flags,
    Floats,
    Integers,
    count,
    last,
    relative,
    rescaled,
    row_medians,
    row_quantiles,
    trailing,
)

# The false discovery rate of a whole run, by Benjamini and Hochberg's rule.
_RUN_ALPHA = 0.025
_INTERVAL_ERRORS = critical_t(0.05, DEGREES_OF_FREEDOM)  # on each side of a 95% interval
# A spike went where the new value is if they differ by under this share of the shift. Without
# this rule false alarms double.
_NEAR = 0.25
# Scatter within the new run counts as error where it passes the most of the earlier runs, but
# only up to this: programs report deviations larger than their values, which would hide any change.
_MOST_SCATTER = 0.05


class Histories(NamedTuple):
    """A row for each series."""

    table: Floats  # earlier values, then the new one
    scatter: Floats  # the relative scatter within each of the latest runs, then within the new one
    own: Integers  # how many of the earlier values, from the end, may give the level
    assumed_noise: Floats  # the least noise while the history is too short to show it
    floor_share: Floats  # of the least noises that any series is taken to have
    threshold: Floats
    disagreement: Floats  # between the measurements of the new value; NaN if there was only one
    expected: Flags  # a change is known from earlier runs of the same commit
    level: Floats | None  # where the user chose how to take it

    def of_rows(self, rows: Integers) -> "Histories":
        return Histories._make(None if column is None else column[rows] for column in self)


class Shifts(NamedTuple):
    """Levels are in each series' unit. Distances are on the scale of `table.relative`."""

    base: Floats
    divisor: Floats
    shift: Floats  # of the new value from `base`
    half_width: Floats  # of the shift's interval
    critical_shift: Floats  # the least that is significant, in the direction of this one
    can_narrow: Flags  # the new run's own scatter is most of its error
    noise: Floats
    spikes: Integers  # earlier runs that went where the new one is, and came back
    previous_level: Floats  # the level that the latest run has left; NaN if it has not


def shifts_of(histories: Histories) -> Shifts:
    table, divisor = relative(histories.table)
    past, new = table[:, :-1], table[:, -1]
    seen = noise_of(past)
    noise, fit = (
        _widened(seen, count(past), histories),
        fit_steps(past, histories.floor_share, seen),
    )
    base, runs, previous_level = _base(histories, table, divisor, fit, noise)
    centre = rescaled(base, divisor)
    shift = new - centre
    side = np.where(shift < -ROUNDING, -1, 1)

    usual_error = noise * np.sqrt(1 + 1 / runs)
    unusual = _unusual_scatter(histories.scatter)
    error = np.hypot(usual_error, unusual)
    # Most of a value's measurements must agree, to flag it and to clear it alike.
    lowest = rescaled(histories.table[:, -1] - np.nan_to_num(histories.disagreement), divisor)
    disagreement = new - lowest
    half_width = _INTERVAL_ERRORS * error + disagreement

    # A change must stand apart from the level and from the latest run: either may be the truth.
    others = np.stack([centre, past[:, -1], rescaled(previous_level, divisor)])
    furthest = np.nanmax(side * (others - centre), axis=0) * (histories.level is None)
    least = furthest + APART * error + disagreement
    # Nor is it a change to go where the series has been before. Measured twice it is, unless the
    # series has a habit of that: three spikes.
    spikes = _spikes(past, fit.level, centre, shift)
    is_repeated = ~np.isnan(histories.disagreement)
    is_spike = spikes >= np.where(is_repeated, HABIT, 1)
    least = np.where(is_spike, np.maximum(least, np.abs(shift) * (1 + _NEAR)), least)

    is_candidate = np.abs(shift) > np.maximum(least, np.log1p(histories.threshold))
    scores = np.where(is_candidate, (np.abs(shift) - disagreement) / error, 0)
    critical = np.maximum(least, _critical_score(scores) * error + disagreement)
    return Shifts(
        base=base,
        divisor=divisor,
        shift=shift,
        half_width=half_width,
        critical_shift=np.where(histories.expected, half_width, critical),
        can_narrow=unusual + disagreement > usual_error,
        noise=noise,
        spikes=spikes,
        previous_level=previous_level,
    )


def noise_between_runs(past: Floats, histories: Histories) -> Floats:
    """The standard deviation of each series, widened where few runs have measured it."""
    return _widened(noise_of(past), count(past), histories)


def _widened(seen: Floats, runs: Integers, histories: Histories) -> Floats:
    # The floor must not by itself keep a steady series from ruling out a small threshold.
    least = np.minimum(histories.threshold / 2, LEAST_NOISE)
    least = np.maximum(histories.floor_share * least, ROUNDING)
    noise = np.hypot(seen, least)
    critical = np.array([critical_t(_RUN_ALPHA, n + 1) for n in range(DEGREES_OF_FREEDOM)])
    widening = critical[np.clip(runs - 1, 1, DEGREES_OF_FREEDOM) - 1] / critical[-1]
    assumed = np.maximum(histories.floor_share * ASSUMED_NOISE, histories.assumed_noise)
    return np.where(runs < ENOUGH_RUNS, np.maximum(noise, assumed), noise * widening)


def _base(
    histories: Histories, table: Floats, divisor: Floats, fit: StepFit, noise: Floats
) -> tuple[Floats, Integers, Floats]:
    """What the new value is set against, how many runs gave that, and `Shifts.previous_level`.

    The base is the median since the last step. But a step of one or two runs ago is not yet known
    as one. So the latest run is the base instead, if all of these hold:
    - it stands apart from that median;
    - the run before it, or the new one, is nearer to it than to the median;
    - the series has not been there before and come back.
    """
    if histories.level is not None:
        return histories.level, histories.own, np.full(len(table), np.nan)
    values, past = histories.table[:, :-1], table[:, :-1]
    runs = np.minimum(np.minimum(fit.length[:, -1], histories.own), LEVEL_RUNS)
    level = row_medians(np.where(last(values, runs), values, np.nan))
    centre, latest, new = rescaled(level, divisor), past[:, -1], table[:, -1]
    gap = latest - centre
    is_apart = np.abs(gap) > APART * noise
    still_there = trailing(np.abs(past - latest[:, None]) < np.abs(past - centre[:, None]))
    came_back = _spikes(np.where(still_there, np.nan, past), fit.level, centre, gap) > 0
    is_twice = np.minimum(still_there.sum(axis=1), histories.own) > 1
    moved = is_apart & (is_twice | (np.abs(new - latest) < np.abs(new - centre))) & ~came_back
    base = np.where(moved, values[:, -1], level)
    return base, np.where(moved, 1, runs), np.where(is_apart, level, np.nan)


def _unusual_scatter(scatter: Floats) -> Floats:
    """Programs mean different things by their scatter, so it is only set beside its own past."""
    usual = row_quantiles(scatter[:, :-1], 1)
    return np.where(usual > 0, np.clip(scatter[:, -1] - usual, 0, _MOST_SCATTER), 0)


def _spikes(past: Floats, levels: Floats, centre: Floats, shift: Floats) -> Integers:
    """How many runs left the level of their time for about `centre + shift`."""
    size = np.abs(shift[:, None])
    is_near = np.abs(past - (centre + shift)[:, None]) < _NEAR * size
    spikes: Integers = (is_near & (np.abs(past - levels) > size / 2)).sum(axis=1)
    return spikes


def _critical_score(scores: Floats) -> float:
    """The t that Benjamini and Hochberg's rule asks of a change among these."""
    step = _RUN_ALPHA / len(scores)
    ranked = enumerate(sorted(scores[scores > 0].tolist(), reverse=True), start=1)
    passed = (rank for rank, t in ranked if two_sided_p(t, DEGREES_OF_FREEDOM) < rank * step)
    return critical_t((max(passed, default=0) + 1) * step, DEGREES_OF_FREEDOM)
