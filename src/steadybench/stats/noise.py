"""The noise between runs, from the runs themselves."""

import numpy as np

from steadybench.stats.table import Floats, count, quantile

# Differences below this are rounding, such as a change of unit leaves behind.
ROUNDING = 1e-9


def noise_of(table: Floats) -> Floats:
    """The standard deviation of each row about its level, wherever that level may step to.

    Assumes that steps and outliers touch under a quarter of the successive differences. A
    spread of zero is returned as such.
    """
    jumps = np.abs(np.diff(table, axis=1))
    cap = 2 * quantile(jumps, 0.7)
    squares = np.nansum(np.minimum(jumps, cap[:, None]) ** 2, axis=1)
    noise: Floats = np.sqrt(squares / np.maximum(count(jumps), 1) / 2)
    return noise
