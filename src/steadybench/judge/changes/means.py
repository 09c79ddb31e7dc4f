"""Which steps of the means are news: those that the medians do not account for."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from steadybench.judge.changes.compact_history import MEAN, VALUE
from steadybench.judge.changes.events import Moved
from steadybench.judge.verdict import MEAN_THRESHOLD, mean_excess
from steadybench.model.metrics import median
from steadybench.model.notes.judging import Judging
from steadybench.model.result import Key
from steadybench.stats.noise import ENOUGH_RUNS


def slow_calls(of_means: Iterable[Moved], of_values: Iterable[Moved]) -> Iterator[Moved]:
    told = {_place(one) for one in of_values if one.found.change.verdict == "regressed"}
    for one in of_means:
        change, causes = one.found.change, [Judging.OF_MEAN(), *one.found.causes]
        is_news = (
            change.kind == "step" and change.verdict == "regressed" and _place(one) not in told
        )
        if is_news and _excess(one) > MEAN_THRESHOLD:
            change = structs.replace(change, cause="; ".join(causes), of_mean=True)
            yield one._replace(found=one.found._replace(change=change, causes=causes))


def _place(one: Moved) -> tuple[int, Key]:
    return id(one.found.after), one.found.change.key


def _excess(one: Moved) -> float:
    """How much further the mean stepped than the median, which `means_of` put in column `MEAN`."""
    at, numbers = one.move.start, one.series.numbers
    sides = numbers[max(at - ENOUGH_RUNS, 0) : at], numbers[at : at + ENOUGH_RUNS]
    before, after = (median((side[:, VALUE] / side[:, MEAN]).tolist()) for side in sides)
    return mean_excess(1.0, after / before, one.series.lower_is_better)
