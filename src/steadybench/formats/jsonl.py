"""A JSON object per result: our own format, and that of the SYCL Performance Tests."""

import re
from collections.abc import Iterator

from steadybench.formats.json_text import find_objects, load_json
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
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError

_KEY = "(?i:label|value)"
_MENTION = re.compile(rf'"{_KEY}"\s*+:')
_SPREAD_OVER_LINES = re.compile(rf'^[^\S\n]*+"{_KEY}"\s*+:', re.MULTILINE)
_AS_PYTHON_PRINTS_IT = re.compile(rf"\{{\s*+'{_KEY}'\s*+:")
_LABEL = re.compile(r"""["'](?i:label|name)["']\s*+:\s*+(["'])([^"'\\]++)\1""")
_PERF_RESULT = "PERF_RESULT"
_DIRECTIONS = {"": None, "true": True, "false": False}


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    if _SPREAD_OVER_LINES.search(output.text):
        for record in find_objects(output.text, output.source, _KEY):
            yield _result(record, output.source)
        return
    for number, line in output.lines():
        if _AS_PYTHON_PRINTS_IT.search(line):
            problem = f"{output.source}:{number}: not valid JSON, which needs double quotes"
            yield _unreadable(line, FormatError(problem))
        elif _MENTION.search(line):
            try:
                records = find_objects(line, output.source, _KEY, number)
            except FormatError as error:
                yield _unreadable(line, error)
            else:
                yield from (_result(record, f"{output.source}:{number}") for record in records)


def _unreadable(line: str, error: FormatError) -> Reading:
    label = _LABEL.search(line)
    return failure(label and label[2], f"{error}: {quoted(line)}")


def _result(record: Record, place: str, label_key: str = "label") -> Reading:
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


def read_sycl_perf(output: Output, how: Interpretation) -> Iterator[Reading]:
    for number, line in output.lines():
        if not line.startswith(_PERF_RESULT):
            continue
        try:
            record = load_json(line.removeprefix(_PERF_RESULT), output.source, number)
        except FormatError as error:
            yield _unreadable(line, error)
            continue
        yield _result(
            record if isinstance(record, dict) else {}, f"{output.source}:{number}", "name"
        )
