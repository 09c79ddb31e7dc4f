"""Which run names are histories to watch, and not experiments or pull requests."""

from datetime import timedelta

from steadybench.store.folder import Store

# A name with this many runs is a history, unless its runs say what they were compared with.
_RUNS_OF_A_HISTORY = 10
# A name with fewer runs, none of them this near the folder's newest, is over and stays unopened.
_RECENT = timedelta(days=30)


def nightly_names(store: Store) -> list[str]:
    listed = {name: entries for name in store.names() if (entries := store.entries(name))}
    dates = {name: max(e.date for e in entries if e.date) for name, entries in listed.items()}
    called_so = {name for name in listed if name.casefold().startswith("baseline")}
    newest = max(dates.values(), default=None)
    compared_with = {
        name: {baseline.partition("@")[0] for baseline in run.baselines}
        for name, entries in listed.items()
        if len(entries) >= _RUNS_OF_A_HISTORY or (newest and newest - dates[name] <= _RECENT)
        if (run := next(store.each(name, reversed(entries)), None))
    }
    alone = {
        name: len(listed[name])
        for name, baselines in compared_with.items()
        if not baselines or name in baselines
    }
    enough = min(_RUNS_OF_A_HISTORY, max(alone.values(), default=0) // 2 + 1)
    found = called_so.union(*compared_with.values(), (n for n in alone if alone[n] >= enough))
    return [name for name in listed if name in found]
