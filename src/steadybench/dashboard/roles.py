"""Which run names are histories to watch, and which are experiments judged against one."""

import math
import re
import statistics
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from steadybench.model.run import Run

# A name with this many runs is a history, unless its runs say what they were compared with.
_RUNS_OF_A_HISTORY = 10
_date = attrgetter("date")

Histories = Mapping[str, Sequence[Run]]  # by name, each oldest first and not empty


class Pairing(NamedTuple):
    """A run, and the names to judge it against."""

    run: Run
    baselines: tuple[str, ...]
    guessed: bool = False


def tracked_names(histories: Histories) -> list[str]:
    referred_to = {
        baseline.partition("@")[0]
        for runs in histories.values()
        for run in runs
        for baseline in run.baselines
        if baseline != run.name
    }
    alone = {
        name: len(runs)
        for name, runs in histories.items()
        if not runs[-1].baselines or name in runs[-1].baselines
    }
    enough = min(_RUNS_OF_A_HISTORY, max(alone.values(), default=0))
    return [
        name
        for name, runs in histories.items()
        if name in referred_to
        or name in runs[-1].baselines
        or name.casefold().startswith("baseline")
        or alone.get(name, -1) >= enough
    ]


def pairings(histories: Histories, tracked: Sequence[str]) -> list[Pairing]:
    """The latest run of each history, and every run of an experiment."""
    found = [Pairing(histories[name][-1], (name,)) for name in tracked]
    watched = {
        name: sorted((run for run in histories[name] if run.results), key=_date) for name in tracked
    }
    for name, runs in histories.items():
        if name not in watched:
            found += (_pairing(run, watched) for run in runs)
    return found


def _pairing(run: Run, watched: Histories) -> Pairing:
    if run.baselines:
        return Pairing(run, run.baselines)
    endings = {name: _shared_ending(run.name, name) for name in watched}
    alike = [name for name, words in endings.items() if words == max(endings.values())]
    if len(alike) == 1 and endings[alike[0]]:
        return Pairing(run, (alike[0],), guessed=True)
    distances = {name: _distance(run, watched[name]) for name in alike}
    nearest = min(distances, key=distances.__getitem__, default=None)
    if nearest is None or distances[nearest] == math.inf:
        return Pairing(run, (run.name,))
    return Pairing(run, (nearest,), guessed=True)


def _shared_ending(one: str, other: str) -> int:
    """In words. Upstream names a PR's run `PR123_PVC_L0` and its baseline `Baseline_PVC_L0`."""
    words = (reversed(re.split(r"[_.-]", name.casefold())) for name in (one, other))
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(*words, strict=False))))


def _distance(run: Run, history: Sequence[Run]) -> float:
    """How far the values of `run` lie from the history's at that time; infinite if none match."""
    at = max(bisect_right(history, run.date, key=_date) - 1, 0)
    known = {result.key: result.value for old in history[at : at + 1] for result in old.results}
    pairs = ((result.value, known.get(result.key)) for result in run.results)
    gaps = [abs(new - old) / max(abs(new), abs(old)) for new, old in pairs if new and old]
    return statistics.fmean(gaps) if gaps else math.inf
