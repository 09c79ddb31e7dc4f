"""The noise between runs, and the constants that all rules on a history share."""

from collections.abc import Sequence

import numpy as np

from steadybench.stats.table import Floats, count, relative, row_quantiles, table_of

# Differences below this are rounding, such as a change of unit leaves behind.
ROUNDING = 1e-9
# No series is taken to be steadier than this. Equal values come from coarse clocks, and the
# quietest real series still move by a few tenths of a percent now and then.
LEAST_NOISE = 0.004
# Counts and traces come from no clock of the host. Each least noise is this share of itself there.
STEADIER = 0.1
# Fewer runs than this show neither a level nor its noise.
ENOUGH_RUNS = 5
# Until then a series has at least this noise; that of means more, since any disturbance is in them.
ASSUMED_NOISE, ASSUMED_MEAN_NOISE = 0.03, 0.15
# Of the Student's t that noise is taken to follow: real tails are heavier than normal ones.
DEGREES_OF_FREEDOM = 10
# A level is the median of at most this many runs: older ones bring drift, fewer bring noise.
LEVEL_RUNS = 10
# A run stands apart from a level if it is this many standard errors away.
APART = 4.0
# This many spikes to one place are a habit of the series, which a second measurement cannot refute.
HABIT = 3
# The share of successive differences that is taken to be free of steps and outliers.
_CALM = 0.7


def noise_of(table: Floats) -> Floats:
    """The standard deviation of each row about its level, wherever that level may step to.

    A spread of zero is returned as such.
    """
    jumps = np.abs(table[:, 1:] - table[:, :-1])
    # One spike makes two jumps, a large share of a few; the quantile stays below both.
    few = count(jumps)
    share = np.where(
        few < ENOUGH_RUNS, _CALM, np.minimum((few - 3) / np.maximum(few - 1, 1), _CALM)
    )
    # For normal noise the cap is two standard deviations of a jump, and touches 4% of them.
    cap = 2 * row_quantiles(jumps, share) * _CALM / share
    squares = np.nansum(np.minimum(jumps, cap[:, None]) ** 2, axis=1)
    noise: Floats = np.sqrt(squares / np.maximum(few, 1) / 2)
    return noise


def relative_noise(values: Sequence[float]) -> float:
    """Of one series, as a share of its level."""
    return float(noise_of(relative(table_of([values]))[0])[0])
