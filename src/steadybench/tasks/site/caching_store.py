"""A store that remembers what it has listed and read, for judging every run in turn."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

from msgspec.structs import force_setattr

from steadybench.model.change import Acceptance
from steadybench.model.comparison import WINDOW
from steadybench.model.run import Run
from steadybench.store.entries import Entry
from steadybench.store.folder import Store

_RUNS_KEPT = 4 * WINDOW  # as far as the search for a baseline reaches
_TEXTS = attrgetter("suite", "label", "unit", "command")


class CachingStore(Store):
    """Lists each name once and keeps the runs read last, since neighbours share a baseline."""

    def __init__(self, root: Path) -> None:
        self.warnings: set[str] = set()
        super().__init__(root, self.warnings.add)
        self._all_names: list[str] | None = None
        self._accepted: list[Acceptance] | None = None
        self._entries: dict[str, list[Entry]] = {}
        self._runs: OrderedDict[tuple[str, str], list[Run]] = OrderedDict()
        self._texts: dict[str, tuple[object, ...]] = {}  # the latest, by label

    def names(self) -> list[str]:
        if self._all_names is None:
            self._all_names = super().names()
        return self._all_names

    def acceptances(self) -> list[Acceptance]:
        if self._accepted is None:
            self._accepted = super().acceptances()
        return self._accepted

    def has(self, name: str) -> bool:
        return bool(self._entries.get(name)) or super().has(name)

    def entries(self, name: str) -> list[Entry]:
        if name not in self._entries:
            self._entries[name] = super().entries(name)
        return self._entries[name]

    def size_of(self, name: str, at: int) -> int:
        """Of a name's file, in bytes."""
        with suppress(OSError):  # whoever reads it will say so
            return self.entries(name)[at].path.stat().st_size
        return 0

    def each(self, name: str, entries: Iterable[Entry]) -> Iterator[Run]:
        for entry in entries:
            key = name, entry.file
            if key not in self._runs:
                self._runs[key] = list(map(self._sharing_texts, super().each(name, [entry])))
                if len(self._runs) > _RUNS_KEPT:
                    self._runs.popitem(last=False)
            self._runs.move_to_end(key)
            yield from self._runs[key]

    def _sharing_texts(self, run: Run) -> Run:
        """Equal texts become one object, which takes less memory and is far quicker to compare."""
        for result in run.results:
            texts = _TEXTS(result)
            if (known := self._texts.get(result.label)) != texts:
                known = self._texts[result.label] = texts
            suite, label, unit, command = known
            force_setattr(result, "suite", suite)
            force_setattr(result, "label", label)
            force_setattr(result, "unit", unit)
            force_setattr(result, "command", command)
        return run
