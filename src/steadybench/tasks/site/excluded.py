"""The runs that were excluded from their histories, so that a link to one can say so."""

from collections.abc import Iterator

from steadybench.model.amendment import Amendment, Exclusion
from steadybench.model.run import Run
from steadybench.store.folder import Store


def excluded_runs(store: Store) -> Iterator[tuple[Run, Amendment]]:
    acts = (amendment.act for amendment in store.amendments.in_force)
    quiet = Store(store.root)  # a file may have been excluded because it cannot be read
    for name in sorted({act.name for act in acts if isinstance(act, Exclusion)}):
        for entry in store.all_entries(name):
            if amendment := store.amendments.exclusion_of(name, entry):
                yield from ((run, amendment) for run in quiet.each(name, [entry]))
