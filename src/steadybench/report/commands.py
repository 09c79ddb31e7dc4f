"""The table of `time`: each command under the first, in the order in which they were given."""

from collections.abc import Iterator
from typing import NamedTuple

from steadybench.model.comparison import Row
from steadybench.model.result import Result
from steadybench.model.sweeps import with_sweeps_in_order
from steadybench.report import wording
from steadybench.report.digest import Digest
from steadybench.report.extras import extra_columns


class Entrant(NamedTuple):
    entry: Row | Result  # a result is the base of the rows after it
    cells: list[str]


def command_table(digest: Digest) -> tuple[list[str], list[Entrant]]:
    """The titles and cells of the columns before the command. Empty columns are left out."""
    entrants = [one for group in _groups(digest) for one in _entrants(digest, group)]
    extras = extra_columns(digest, [one.entry for one in entrants])
    titles = ["verdict", "value", "spread", "ratio", "change", "interval", "pairs"]
    used = [any(one.cells[place] for one in entrants) for place in range(len(titles))]

    def filled(cells: list[str]) -> list[str]:
        return [cell for cell, is_used in zip(cells, used, strict=True) if is_used]

    return [*filled(titles), *extras], [
        Entrant(entry, [*filled(cells), *(cell(entry) for cell in extras.values())])
        for entry, cells in entrants
    ]


def _groups(digest: Digest) -> list[list[Row | Result]]:
    """One for each metric and set of parameters."""
    base = digest.comparison.base_run
    results = with_sweeps_in_order([r for r in base.results if r.status == "ok"] if base else ())
    groups: dict[str, dict[str, list[Row | Result]]] = {}
    entries: list[Row | Result] = [*results, *(r for rs in digest.baselines.values() for r in rs)]
    for entry in entries:
        metric = entry.label.removeprefix(entry.benchmark or entry.label)
        groups.setdefault(metric, {}).setdefault(str(entry.parameters), []).append(entry)
    return [group for by_parameters in groups.values() for group in by_parameters.values()]


def _entrants(digest: Digest, group: list[Row | Result]) -> Iterator[Entrant]:
    numbers = (entry.new if isinstance(entry, Row) else entry.value for entry in group)
    for entry, value in zip(group, wording.with_units(group[0].unit, *numbers), strict=True):
        result = digest.result(entry)
        own = [value, wording.spread(result) if result else ""]
        if isinstance(entry, Result):
            yield Entrant(entry, ["base", *own, "", "", "", ""])
        else:
            ratio = "" if entry.change is None else f"{1 + entry.change:.2f}x"
            against = [ratio, wording.row_change(entry), wording.interval(entry)]
            yield Entrant(entry, [entry.verdict, *own, *against, str(entry.pairs or "")])
