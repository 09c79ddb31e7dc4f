"""Whether the newest value of each series has left the level of its history.

Assumes that a series keeps its level between steps, and that its noise has the tails of Student's
t. What the series has already done without changing is not counted as a change.
"""

from typing import NamedTuple

import numpy as np

from steadybench.stats.noise import ASSUMED_NOISE, ENOUGH_RUNS, LEAST_NOISE, ROUNDING, noise_of
from steadybench.stats.steps import SETTLED_RUNS, StepFit, fit_steps
from steadybench.stats.table import (
    Flags,
    Floats,
    Integers,
    count,
    last,
    median,
    relative,
    rescaled,
    trailing,
)
from steadybench.stats.tails import bound, tail

# The level is the median of at most this many runs: older ones bring drift, fewer bring noise.
_LEVEL_RUNS = 10
# Degrees of freedom of the noise's tails.
_TAILS = 10
# The Benjamini-Hochberg rate of a whole run, and the most that one row may have of it.
_RUN_RATE, _ROW_RATE = 0.025, 0.005
# A value that passes a single plain test at this rate "looks changed".
_SUSPICION_RATE = 0.01
_INTERVAL_RATE = 0.05
# However noisy its series, a value is unchanged only if its shift, and this share of its error,
# stay within this much more than the threshold. That lets about 1 in 100 changes of 10% through.
_MARGIN, _ERROR_SHARE = 0.045, 0.5
# In a noisy series that lets more through, so its shift and this many errors must also stay within
# this much more than the threshold.
_NOISY_MARGIN, _NOISY_ERRORS = 0.08, 1.5
# In deviations: a run this far from the level stands apart from it, and two this close agree.
APART = 4.0
# A spike is this many deviations from its level. It went where the new run is if it is within
# this share of the shift, and this many such make a habit.
_SPIKE, _NEAR, HABIT = 3.0, 0.25, 3
# Scatter within the new run counts as error where it passes the usual by half, up to a limit
# that a large change still clears.
_UNUSUAL_SCATTER, _MOST_SCATTER = 1.5, 0.05


class Histories(NamedTuple):
    """A row for each benchmark."""

    table: Floats  # earlier values, then the new one
    own: Integers  # how many of the earlier values, from the end, may give the level
    family: Integers  # equal for benchmarks whose noise is likely to be alike
    launch_noise: Floats  # what the launches of one run say of its noise; for short histories
    scatter: Floats  # the relative scatter within the new run
    usual_scatter: Floats  # what earlier runs stayed under; 0 if unknown
    threshold: Floats
    repeated: Flags  # a second measurement agreed, so the new value is no lone spike
    level: Floats | None  # where the user chose how to take it, from `own` values


class Shifts(NamedTuple):
    """Distances are on the scale of `table.relative`, and are measured from `level`."""

    level: Floats
    divisor: Floats
    noise: Floats
    shift: Floats
    reach: Floats  # half the width of the shift's interval
    rise: Floats  # the least rise that would be a change
    fall: Floats  # and the least fall
    changed: Flags
    suspect: Flags  # it looks changed, but is not shown to be
    blocked: Flags  # only `spikes` keep it from being a change
    vague: Flags  # a change that matters cannot be ruled out, if only for noise
    revisited: Flags  # it stays where the latest runs went, and earlier spikes had gone
    spikes: Integers  # earlier runs that went where the new one is, and came back
    settled: Floats  # the level before the latest runs left it, or NaN if they have not


class _Levels(NamedTuple):
    base: Floats  # in the unit of the series
    settled: Floats  # likewise; NaN unless the latest run stands apart from it
    runs: Integers  # how many gave it
    # Distances from the base to the level, and to the latest run.
    to_level: Floats
    to_latest: Floats


def shifts_of(histories: Histories) -> Shifts:
    table, divisor = relative(histories.table)
    past, short = table[:, :-1], count(table) <= ENOUGH_RUNS
    fit, noise = fit_steps(past, np.zeros(len(past))), noise_between_runs(past, histories, short)
    levels = _levels(histories, divisor, fit, noise)
    centre = rescaled(levels.base, divisor)
    shift = table[:, -1] - centre
    error = noise * np.sqrt(1 + 1 / levels.runs)
    usual = histories.usual_scatter
    unusual = np.clip(histories.scatter - _UNUSUAL_SCATTER * usual, 0, _MOST_SCATTER)
    widened = np.hypot(error, np.where(short | (usual == 0), 0, unusual))

    # A change must clear the level by enough errors, and the latest run by `APART`. While that
    # run stands apart nobody knows which of the two is right, so both count as the level.
    def ends(side: Floats | int) -> tuple[Floats, Floats]:
        level, latest = side * levels.to_level, side * levels.to_latest
        edge = np.where(np.isnan(levels.settled), level, np.maximum(level, latest))
        return edge, latest + np.where(short, 0, APART * noise) * (histories.level is None)

    size, (edge, clear) = np.abs(shift), ends(np.sign(shift))
    away = _away(past, fit, noise)
    spikes = _spikes(past, centre, away, np.where(size > edge, shift, 0))
    spikes = np.where(histories.repeated & (spikes < HABIT), 0, spikes)
    gap = np.abs(histories.table[:, -1] / 2 - levels.base / 2)
    matters = gap > np.maximum(histories.threshold - ROUNDING, ROUNDING) * np.abs(levels.base) / 2
    score = np.where(matters & (size > clear), (size - edge) / widened, 0)
    needed = _needed(np.where(spikes == 0, score, 0))

    def bar(side: int) -> Floats:
        edge, clear = ends(side)
        return np.maximum(edge + needed * widened, clear)

    changed = (score > needed) & (spikes == 0)
    from_level = np.where(np.abs(levels.to_level) > size, shift - levels.to_level, 0)
    # The runs that are still there have not come back.
    level = centre + levels.to_level
    there = trailing((past - level[:, None]) * from_level[:, None] > from_level[:, None] ** 2 / 2)
    old_spikes = _spikes(past, level, np.where(there, 0, away), from_level)
    looks = size > np.where(short, noise, bound(_SUSPICION_RATE, _TAILS) * error)
    doubt = _ERROR_SHARE * error
    far = (size + doubt > np.log1p(histories.threshold + _MARGIN)) & (matters | (divisor == 0))
    too_noisy = size + _NOISY_ERRORS * error > np.log1p(histories.threshold + _NOISY_MARGIN)
    return Shifts(
        level=levels.base,
        divisor=divisor,
        noise=noise,
        shift=shift,
        reach=bound(_INTERVAL_RATE, _TAILS) * widened,
        rise=bar(1),
        fall=bar(-1),
        changed=changed,
        suspect=((matters & looks) | (far & (size > doubt))) & ~changed,
        blocked=(score > needed) & (spikes > 0),
        vague=far | (too_noisy & (divisor == 0)),
        revisited=(old_spikes > 0) & ~looks,
        spikes=spikes,
        settled=levels.settled,
    )


def noise_between_runs(past: Floats, histories: Histories, short: Flags) -> Floats:
    """A series that looks quieter than its family has probably been lucky; not so the reverse."""
    variance, family = noise_of(past) ** 2 + LEAST_NOISE**2, histories.family
    typical = np.exp(np.bincount(family, np.log(variance)) / np.bincount(family))[family]
    noise = np.sqrt(np.maximum(variance, (variance + typical) / 2))
    # Few runs measure noise poorly, which widens the tails.
    widening = [bound(_ROW_RATE, max(n, 1)) / bound(_ROW_RATE, _TAILS) for n in range(_TAILS + 1)]
    measured = noise * np.take(widening, np.minimum(count(past) - 1, _TAILS))
    assumed = np.maximum(noise, np.maximum(ASSUMED_NOISE, histories.launch_noise))
    return np.where(short, assumed, measured)


def _levels(histories: Histories, divisor: Floats, fit: StepFit, noise: Floats) -> _Levels:
    past, zeros = histories.table[:, :-1], np.zeros(len(noise))
    if histories.level is not None:
        return _Levels(histories.level, zeros + np.nan, histories.own, zeros, zeros)
    runs = np.minimum(np.minimum(fit.length[:, -1], histories.own), _LEVEL_RUNS)
    level = median(np.where(last(past, runs), past, np.nan))
    earlier = past[:, -2] if past.shape[1] > 1 else zeros + np.nan
    centre, previous, latest, new = (
        rescaled(values, divisor) for values in (level, earlier, *histories.table[:, -2:].T)
    )
    # A step of one or two runs ago is not known as one yet. Its level is the base if two runs
    # agree on it, or if the new run is nearer to it.
    apart = np.abs(latest - centre) > APART * noise
    repeated = (np.abs(previous - centre) > APART * noise) & (histories.own > 1)
    repeated &= np.abs(previous - latest) < APART * noise
    moved = apart & (repeated | (np.abs(new - latest) < np.abs(new - centre)))
    base = np.where(moved, latest, centre)
    return _Levels(
        base=np.where(moved, past[:, -1], level),
        settled=np.where(apart, level, np.nan),
        runs=np.where(moved, 1, runs),
        to_level=centre - base,
        to_latest=latest - base,
    )


def _away(past: Floats, fit: StepFit, noise: Floats) -> Floats:
    """How far each spike went from the level of its time; 0 for a run that is no spike."""
    distance = np.abs(past - fit.level)
    spiked = np.where(distance > _SPIKE * noise[:, None], distance, 0)
    return np.where(fit.length < SETTLED_RUNS, np.inf, spiked)


def _spikes(past: Floats, centre: Floats, away: Floats, shift: Floats) -> Integers:
    """How many runs came near the new one without staying."""
    offsets, size = past - centre[:, None], np.abs(shift[:, None])
    # Ordinary noise about an older level is no spike, or undoing a step could never be a change.
    spikes: Integers = ((away > size / 2) & (np.abs(offsets - shift[:, None]) < _NEAR * size)).sum(
        1
    )
    return spikes


def _needed(scores: Floats) -> float:
    """The score that Benjamini and Hochberg's rule asks of a change among these."""

    def rate(changes: int) -> float:
        return min(_RUN_RATE * changes / len(scores), _ROW_RATE)

    ranked = enumerate(sorted(scores[scores > 0].tolist(), reverse=True), start=1)
    found = max((rank for rank, score in ranked if tail(score, _TAILS) < rate(rank)), default=0)
    return bound(rate(found + 1), _TAILS)
