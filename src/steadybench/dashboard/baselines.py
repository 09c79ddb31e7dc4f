"""Which history an experiment is judged against, where it did not record that."""

import math
import re
import statistics
from collections.abc import Callable, Sequence
from itertools import takewhile

from steadybench.model.run import Run


def likeliest_baseline(
    run: Run, histories: Sequence[str], run_then: Callable[[str], Run | None]
) -> str | None:
    """By the ends of their names, and then by values. `run_then` gives a history's nearest run."""
    alike = alike_by_name(run.name, histories)
    if len(alike) == 1 and _shared_ending(run.name, alike[0]):
        return alike[0]
    distances = {name: _distance(run, other) for name in alike if (other := run_then(name))}
    comparable = (name for name, distance in distances.items() if distance < math.inf)
    return min(comparable, key=distances.__getitem__, default=None)


def alike_by_name(name: str, histories: Sequence[str]) -> list[str]:
    """Those whose names end most like this one."""
    endings = {other: _shared_ending(name, other) for other in histories}
    return [other for other, words in endings.items() if words == max(endings.values())]


def _shared_ending(one: str, other: str) -> int:
    """In words. Upstream names a PR's run `PR123_PVC_L0` and its baseline `Baseline_PVC_L0`."""
    words = (reversed(re.split(r"[_.-]", name.casefold())) for name in (one, other))
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(*words, strict=False))))


def _distance(run: Run, other: Run) -> float:
    """How far apart their values lie; infinite if none match."""
    known = {result.key: result.value for result in other.results}
    pairs = ((result.value, known.get(result.key)) for result in run.results)
    gaps = [abs(new - old) / max(abs(new), abs(old)) for new, old in pairs if new and old]
    return statistics.fmean(gaps) if gaps else math.inf
