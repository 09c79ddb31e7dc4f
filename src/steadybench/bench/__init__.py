"""Python cases, for `steadybench run FILE.py` and `steadybench ab FILE.py`.

    @bench.case(n=[1_000, 100_000])
    def sort(n):
        data = random.sample(range(n), n)  # set-up, not timed
        return lambda: sorted(data)  # timed

This package is loaded into users' own interpreters, from Python 3.7 on, once for each launch. So it
uses the standard library alone, and little of that.
"""

from steadybench.bench.cases import case, skip, timed, versus

__all__ = ["case", "skip", "timed", "versus"]
