"""The noise between runs, from the runs themselves."""

from collections.abc import Sequence

import numpy as np

from steadybench.stats.table import Floats, count, quantile, relative, table_of

# Differences below this are rounding, such as a change of unit leaves behind.
ROUNDING = 1e-9
# No series is taken to be steadier than this. Equal values come from coarse clocks, and the
# quietest real series still move by a few tenths of a percent now and then.
LEAST_NOISE = 0.003
# With fewer earlier runs than this, a series has at least the assumed noise.
ENOUGH_RUNS, ASSUMED_NOISE = 5, 0.03
# The share of successive differences that is taken to be free of steps and outliers.
_CALM = 0.7


def noise_of(table: Floats) -> Floats:
    """The standard deviation of each row about its level, wherever that level may step to.

    A spread of zero is returned as such.
    """
    jumps = np.abs(np.diff(table, axis=1))
    # One spike makes two jumps, a large share of a few; the quantile stays below both.
    few = count(jumps)
    share = np.where(
        few < ENOUGH_RUNS, _CALM, np.minimum((few - 3) / np.maximum(few - 1, 1), _CALM)
    )
    # For normal noise the cap is two standard deviations of a jump, and touches 4% of them.
    cap = 2 * quantile(jumps, share) * _CALM / share
    squares = np.nansum(np.minimum(jumps, cap[:, None]) ** 2, axis=1)
    noise: Floats = np.sqrt(squares / np.maximum(count(jumps), 1) / 2)
    return noise


def relative_noise(values: Sequence[float]) -> float:
    """Of one series, as a share of its level."""
    return float(noise_of(relative(table_of([values]))[0])[0])
