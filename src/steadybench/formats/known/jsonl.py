"""A JSON object per result: our own format."""

import re
from collections.abc import Iterator

from steadybench.formats.cut_off import incomplete
from steadybench.formats.json_text import find_objects
from steadybench.formats.numbers import as_text, number_in, optional_number, quoted
from steadybench.formats.reading import (
    Output,
    Reading,
    Record,
    attempt,
    failure,
    label_in,
    samples_of,
    skip,
)
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError

_KEY = "(?i:label|value)"
_MENTION = re.compile(rf'"{_KEY}"\s*+:')
_SPREAD_OVER_LINES = re.compile(rf'^[^\S\n]*+"{_KEY}"\s*+:', re.MULTILINE)
_AS_PYTHON_PRINTS_IT = re.compile(rf"\{{\s*+'{_KEY}'\s*+:")
_LABEL = re.compile(r"""["'](?i:label|name)["']\s*+:\s*+(["'])([^"'\\]++)\1""")
_DIRECTIONS = {"": None, "true": True, "false": False}


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    if _SPREAD_OVER_LINES.search(output.text):
        for record in find_objects(output.text, output.source, _KEY):
            yield reading_of(record, output.source)
        return
    for number, line in output.lines():
        check_ending(output, number, line)
        if _AS_PYTHON_PRINTS_IT.search(line):
            problem = f"{output.source}:{number}: not valid JSON, which needs double quotes"
            yield unreadable(line, FormatError(problem))
        elif _MENTION.search(line):
            try:
                records = find_objects(line, output.source, _KEY, number)
            except FormatError as error:
                yield unreadable(line, error)
            else:
                yield from (reading_of(record, f"{output.source}:{number}") for record in records)


def check_ending(output: Output, number: int, line: str) -> None:
    """The last line is cut off if it leaves an object open."""
    if number == output.unended_line and '{"' in line and "}" not in line.rpartition('{"')[2]:
        incomplete(output, number, line)


def unreadable(line: str, error: FormatError) -> Reading:
    label = _LABEL.search(line)
    return failure(label and label[2], f"{error}: {quoted(line)}")


def reading_of(record: Record, place: str, label_key: str = "label") -> Reading:
    record = {key.strip().lower(): value for key, value in record.items()}
    label = label_in(record, label_key)
    if label is None:
        return failure(None, f"{place}: a result has no {label_key!r}")
    return attempt(label, place, _reading, record, suite=label_in(record, "suite") or "")


def _reading(record: Record) -> Reading:
    if record.get("error"):
        return failure(None, as_text(record["error"]))
    if record.get("skip"):
        return skip(None, as_text(record["skip"]))
    direction = as_text(record.get("lower_is_better")).lower()
    if direction not in _DIRECTIONS:
        raise FormatError(f"lower_is_better: {quoted(direction)} is neither true nor false")
    if not isinstance(record.get("unit") or "", str):
        raise FormatError(f"unit: {quoted(as_text(record['unit']))} is not a text")
    return Reading(
        value=number_in(record, "value"),
        unit=as_text(record.get("unit") or ""),
        lower_is_better=_DIRECTIONS[direction],
        samples=samples_of(record.get("samples")),
        stddev=optional_number(record.get("stddev")),
    )


FORMAT = Format(
    read=read,
    looks_like=(r'^(?!PERF_RESULT)[^{\n]*+\{(?=.*"label")(?=.*"value")(?!.*"results")',),
    has_samples=True,
    expects='lines like {"label": "copy", "value": 1.5, "unit": "ms"}',
    not_sliced=None,
)
