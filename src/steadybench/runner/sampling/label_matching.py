"""Which results of two sides are one case, where a program's settings are part of its labels."""

from collections import defaultdict

from msgspec import structs

from steadybench.model.notes.measuring import Interpreting
from steadybench.model.result import Result
from steadybench.runner.context import BASE, Round


def with_common_labels(taken: Round) -> Round:
    """The sides may differ in just such a setting. A case then goes by the base's label."""
    base = taken.results.get(BASE, [])
    results = {side: _relabelled(found, base) for side, found in taken.results.items()}
    return taken._replace(results=results)


def _relabelled(results: list[Result], base: list[Result]) -> list[Result]:
    theirs = _unmatched(base, results)
    partners = {
        own[0].key: theirs[name][0].label
        for name, own in _unmatched(results, base).items()
        if len(own) == len(theirs[name]) == 1
    }
    return [_as(partners[one.key], one) if one.key in partners else one for one in results]


def _unmatched(results: list[Result], others: list[Result]) -> dict[str, list[Result]]:
    """Under each of their names, such as the one that lacks the settings."""
    matched = {other.key for other in others}
    named = defaultdict(list)
    for result in results:
        for name in () if result.key in matched else {result.label, *result.former_labels}:
            named[name].append(result)
    return named


def _as(label: str, result: Result) -> Result:
    note = Interpreting.OTHER_LABEL(label=result.label)
    return structs.replace(result, label=label, notes=(*result.notes, note))
