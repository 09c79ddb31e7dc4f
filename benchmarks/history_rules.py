"""Other tools' rules for a value against its history, written from their documented behaviour.

Each takes the earlier values, oldest first, with their ages in days, and says whether the new
value rose (1), fell (-1) or neither (0). The tools themselves are not run.
"""

import numpy as np


def upstream_pull_request(values, ages, new):
    """Over 2% from the latest run."""
    return _beyond(new / values[-1] - 1, 0.02)


def upstream_nightly(values, ages, new):
    """`compare.py to_hist` with its default, the median, of a week's seven runs."""
    return _rounded_five_percent(np.median(values[-7:]), new)


def upstream_nightly_ewma(values, ages, new):
    """The same as upstream's CI calls it: a moving average of the last seven days."""
    week = values[ages <= 7]
    if not week.size:
        return 0
    average = week[0]
    for value in week[1:]:
        average = 0.15 * value + 0.85 * average
    return _rounded_five_percent(average, new)


def conbench(values, ages, new):
    """A z-score of 5, with no changes marked by hand and no outliers removed."""
    running_means = np.cumsum(values) / np.arange(1, len(values) + 1)
    residuals = values - [values[0], *running_means[:-1]]
    spread = np.std(residuals, ddof=1)
    return _beyond((new - running_means[-1]) / spread, 5) if spread else 0


def _rounded_five_percent(level, new):
    return _beyond(round(new / level - 1, 2), 0.05)


def _beyond(distance, limit):
    return int(np.sign(distance)) if abs(distance) > limit else 0


RULES = {
    "upstream, pull request": upstream_pull_request,
    "upstream, nightly median": upstream_nightly,
    "upstream, nightly EWMA": upstream_nightly_ewma,
    "Conbench": conbench,
}
