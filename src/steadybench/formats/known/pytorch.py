"""The flat JSON object of PyTorch's microbenchmarks. A key ends in its unit: "latency_ms"."""

from collections.abc import Iterator

from steadybench.formats.json_text import ANY_KEY, GIVEN_TWICE, find_objects
from steadybench.formats.numbers import number_in, optional_number
from steadybench.formats.reading import Output, Reading, Record, attempt
from steadybench.formats.traits import Format
from steadybench.model import units
from steadybench.model.benchmark import Interpretation


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    for record in find_objects(output.text, output.source, ANY_KEY):
        for key, value in record.items():
            if isinstance(value, float) or value == GIVEN_TWICE or _is_measurement(key, value):
                yield attempt(key, output.source, _reading, record, key)


def _is_measurement(key: str, value: object) -> bool:
    """A null or a number in quotes, under a key with a unit. "start_time" may hold a date."""
    has_unit = units.lower_is_better(_unit(key)) is not None
    return has_unit and (value is None or optional_number(value) is not None)


def _reading(record: Record, key: str) -> Reading:
    return Reading(value=number_in(record, key), unit=_unit(key))


def _unit(key: str) -> str:
    return key.rpartition("_")[2] if "_" in key else ""


FORMAT = Format(read=read, expects="a JSON object with numbers", separate=False)
