"""The runs that a new one is judged against, laid out by benchmark."""

from collections import defaultdict
from collections.abc import Sequence
from operator import is_

from steadybench.judge.changes.compact_history import Page, page_of
from steadybench.judge.history.spells import (
    Point,
    Spell,
    add_point,
    drop_oldest_point,
    points_of,
    spells_of,
)
from steadybench.judge.identity import Naming, current_keys, naming_of
from steadybench.model.result import Key
from steadybench.model.run import Run


class Window:
    """It slides: moving on to the next run costs one run's work, and not that of them all.

    What it gives depends only on the runs that it was last moved to.
    """

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self._namings: list[Naming] = []  # of `runs`; equal ones are one object
        self._pages: list[Page] = []  # of the oldest of them: few runs ask for any
        self._spells: dict[Key, list[Spell]] = {}  # by the key that the results had
        self._keys: tuple[list[Naming], dict[Key, Key]] = [], {}  # the last `keys_with`

    def move_to(self, runs: Sequence[Run]) -> None:
        first = next((at for at, run in enumerate(self.runs) if run is runs[0]), None)
        kept = [] if first is None else self.runs[first:]
        if not (0 < len(kept) <= len(runs) and all(map(is_, kept, runs))):
            self.runs, self._namings, self._pages, self._spells, kept = [], [], [], {}, []
        while len(self.runs) > len(kept):
            self._drop_oldest()
        for run in runs[len(kept) :]:
            self._add(run)

    def keys_with(self, new: Run) -> dict[Key, Key]:
        """The `current_keys` of its runs and `new`. Of runs named alike, the latest will do."""
        namings = [*self._namings, self._naming(new)]
        latest: dict[int, tuple[Naming, Run]] = {}
        for naming, run in zip(reversed(namings), [new, *reversed(self.runs)], strict=True):
            latest.setdefault(id(naming), (naming, run))
        if (distinct := [naming for naming, _ in latest.values()]) != self._keys[0]:
            self._keys = distinct, current_keys([run for _, run in reversed(latest.values())])
        return self._keys[1]

    def spells_by(self, keys: dict[Key, Key]) -> dict[Key, list[Spell]]:
        """Of each benchmark by its current key. They hold until the window is moved."""
        found: dict[Key, list[Spell]] = {}
        renamed: dict[Key, list[Spell]] = defaultdict(list)
        for key, spells in self._spells.items():
            if found.setdefault(keys[key], spells) is not spells:
                renamed[keys[key]] += spells
        for key, spells in renamed.items():
            found[key] = self._joined([*found[key], *spells])
        return found

    def spells_of(self, points: list[Point]) -> list[Spell]:
        """As the function of that name, but at once for all the points of a benchmark here."""
        known = self._spells.get(points[-1][1].key, []) if points else []
        return known if points_of(known) == points else spells_of(points)

    def pages(self) -> list[Page]:
        """Of its runs."""
        self._pages += map(page_of, self.runs[len(self._pages) :])
        return list(self._pages)

    def _joined(self, spells: list[Spell]) -> list[Spell]:
        """Those of several labels, in the order of their runs."""
        places = {id(run): at for at, run in enumerate(self.runs)}
        spells.sort(key=lambda spell: places[id(spell.points[0][0])])
        points = points_of(spells)
        order = [places[id(run)] for run, _ in points]
        if order == sorted(set(order)):
            return spells
        # The labels took turns, or one run has both.
        return spells_of(sorted(points, key=lambda p: (places[id(p[0])], p[0].results.index(p[1]))))

    def _add(self, run: Run) -> None:
        self._namings.append(self._naming(run))
        self.runs.append(run)
        for result in run.results:
            add_point(self._spells.setdefault((result.suite, result.label), []), (run, result))

    def _drop_oldest(self) -> None:
        del self._namings[0], self._pages[:1]
        for result in self.runs.pop(0).results:
            drop_oldest_point(spells := self._spells[result.suite, result.label])
            if not spells:
                del self._spells[result.suite, result.label]

    def _naming(self, run: Run) -> Naming:
        naming = naming_of(run)
        return next((known for known in reversed(self._namings) if known == naming), naming)
