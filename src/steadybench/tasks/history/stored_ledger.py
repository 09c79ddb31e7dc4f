"""A long history in its small form, which is cached so that each file is read for it once."""

from steadybench.judge.changes.compact_history import Ledger, Page, page_of
from steadybench.model.comparison import WINDOW
from steadybench.model.run import in_history_order
from steadybench.store.cache import Cache
from steadybench.store.entries import Entry
from steadybench.store.folder import Store


def stored_pages(store: Store, name: str) -> list[Page]:
    """In history order. A file that cannot be read is tried, and warned of, every time."""
    if not has_ledger(store, name):
        return list(map(page_of, store.runs(name)))
    pages = StoredLedger(store, name).completed().pages()
    return in_history_order(pages, lambda p: p.run.date, lambda p: p.run.position)


def has_ledger(store: Store, name: str) -> bool:
    return len(store.entries(name)) > WINDOW


class StoredLedger:
    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name, self._cache = store, name, Cache(store.root)
        self._slot_and_key = f"ledger {name}", store.amendments.fingerprint
        self._ledger = self._cache.load(*self._slot_and_key, Ledger) or Ledger()
        self._cached = set(self._ledger.sheets)
        entries = store.entries(name)
        self._marks = dict(zip(entries, self._cache.marks_of(name, entries), strict=True))

    def add(self, entry: Entry) -> None:
        """For whoever has just had the store read this file anyway."""
        if (mark := self._marks[entry]) not in self._ledger.sheets:
            for run in self._store.each(self._name, [entry]):
                self._ledger.add(mark, run)

    def completed(self) -> Ledger:
        """With all of the name's files and no others, and saved."""
        for entry in self._marks:
            self.add(entry)
        ledger = self._ledger
        ledger.sheets = {m: ledger.sheets[m] for m in self._marks.values() if m in ledger.sheets}
        if self._cached != ledger.sheets.keys():
            self._cache.save(*self._slot_and_key, ledger)
        return ledger
