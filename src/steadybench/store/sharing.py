"""Every run of a history repeats its labels and commands. Keeping them once halves its size."""

from collections.abc import Iterable, Iterator

from msgspec.structs import force_setattr

from steadybench.model.benchmark import Info
from steadybench.model.run import Run

_Repeated = tuple[str, str, str, tuple[str, ...], Info]


def sharing_texts(runs: Iterable[Run]) -> Iterator[Run]:
    """The same runs. Their frozen fields are only ever replaced by equal ones."""
    seen: dict[_Repeated, _Repeated] = {}
    for run in runs:
        for result in run.results:
            own = result.suite, result.label, result.unit, result.command, result.info
            suite, label, unit, command, info = seen.setdefault(own, own)
            force_setattr(result, "suite", suite)
            force_setattr(result, "label", label)
            force_setattr(result, "unit", unit)
            force_setattr(result, "command", command)
            force_setattr(result, "info", info)
        yield run
