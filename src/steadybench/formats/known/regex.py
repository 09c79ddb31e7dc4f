"""Any text, through the user's pattern."""

import re
import statistics
from collections.abc import Iterator
from itertools import islice

from steadybench.formats.limits import MAX_RESULTS, check_results
from steadybench.formats.numbers import parse_number
from steadybench.formats.reading import Output, Reading, attempt, samples_of
from steadybench.formats.traits import Format
from steadybench.model import patterns
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError
from steadybench.model.notes.measuring import Interpreting

_ROLES = ("value", "unit")


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    pattern = _compiled(how.pattern)
    matches = list(islice(pattern.finditer(output.text), MAX_RESULTS + 1))
    check_results(len(matches), output.source)
    if not matches:
        raise FormatError(f"{output.source}: nothing matches the pattern '{pattern.pattern}'")
    readings = list(_readings(output, pattern, matches))
    if how.last_match:
        yield from {reading.label: reading for reading in readings}.values()
    elif "label" in pattern.groupindex or len(readings) == 1:
        yield from readings
    else:
        yield _median(readings, output.source)


def _compiled(pattern: str | None) -> re.Pattern[str]:
    if not pattern:
        raise FormatError("the format 'regex' needs a pattern")
    try:
        return patterns.compiled(pattern, re.MULTILINE)
    except ValueError as error:
        raise FormatError(f"'{pattern}' is not a regular expression: {error}") from None


def _readings(
    output: Output, pattern: re.Pattern[str], matches: list[re.Match[str]]
) -> Iterator[Reading]:
    """Groups without a name take, in order, the roles that no named group has."""
    unnamed = sorted(set(range(1, pattern.groups + 1)) - set(pattern.groupindex.values()))
    vacant = [role for role in _ROLES if role not in pattern.groupindex]
    roles = dict(zip(vacant, unnamed, strict=False)) if "value" in vacant else {}
    groups = {"value": 0} | roles | dict(pattern.groupindex)
    line, position = 1, 0
    for match in matches:
        line += output.text.count("\n", position, match.start())
        position = match.start()
        fields = {name: (match[index] or "").strip() for name, index in groups.items()}
        label = fields.pop("label", None) or None
        yield attempt(label, f"{output.source}:{line}", _reading, fields, fields=fields)


def _reading(fields: dict[str, str]) -> Reading:
    return Reading(value=parse_number(fields["value"]), unit=fields.get("unit", ""))


def _median(readings: list[Reading], source: str) -> Reading:
    if bad := next((reading for reading in readings if reading.value is None), None):
        return bad
    if len(units := sorted({reading.unit for reading in readings})) > 1:
        raise FormatError(
            f"{source}: the pattern matches values in {units[0]!r} and in {units[1]!r}; "
            "make it narrower, or give it a group named label"
        )
    values = [reading.value or 0.0 for reading in readings]
    return Reading(
        value=statistics.median(values),
        unit=units[0],
        samples=samples_of(values),
        notes=(Interpreting.MEDIAN_OF_MATCHES(count=len(values)),),
    )


FORMAT = Format(
    read=read,
    has_samples=True,
    expects="a match of the pattern",
    keys=("pattern", "last_match"),
    needs=("pattern",),
    prints_labels=lambda how: "label" in _compiled(how.pattern).groupindex,
    separate=False,
    on_stderr=True,
    not_sliced=None,
)
