"""The flat JSON object of PyTorch's microbenchmarks. A key ends in its unit: "latency_ms"."""

from collections.abc import Iterator

from steadybench.formats.json_text import ANY_KEY, GIVEN_TWICE, find_objects
from steadybench.formats.numbers import number_in
from steadybench.formats.reading import Output, Reading, Record, attempt
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    for record in find_objects(output.text, output.source, ANY_KEY):
        for key, value in record.items():
            if isinstance(value, float) or value == GIVEN_TWICE:
                yield attempt(key, output.source, _reading, record, key)


def _reading(record: Record, key: str) -> Reading:
    return Reading(value=number_in(record, key), unit=key.rpartition("_")[2] if "_" in key else "")


FORMAT = Format(read=read, expects="a JSON object with numbers", separate=False)
