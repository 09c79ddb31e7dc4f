"""The SYCL Performance Tests: a JSON object after each "PERF_RESULT"."""

from collections.abc import Iterator

from steadybench.formats.json_text import load_json
from steadybench.formats.known.jsonl import check_ending, reading_of, unreadable
from steadybench.formats.reading import Output, Reading
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError

_PERF_RESULT = "PERF_RESULT"


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    for number, line in output.lines():
        before, marked, text = line.partition(_PERF_RESULT)
        # It may follow what the test printed with no line end.
        if not marked or (before and not text.lstrip().startswith("{")):
            continue
        check_ending(output, number, line)
        try:
            record = load_json(text, output.source, number)
        except FormatError as error:
            yield unreadable(line, error)
            continue
        yield reading_of(
            record if isinstance(record, dict) else {}, f"{output.source}:{number}", "name"
        )


FORMAT = Format(
    read=read, looks_like=(r"^\s?PERF_RESULT",), expects="lines that start with PERF_RESULT"
)
