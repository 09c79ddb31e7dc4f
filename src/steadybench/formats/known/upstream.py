"""A result file of Intel's scripts, as the output of a benchmark."""

from collections.abc import Iterator

from steadybench.formats.reading import Output, Reading
from steadybench.formats.traits import Format
from steadybench.formats.upstream import decode
from steadybench.model.benchmark import Interpretation
from steadybench.model.result import Result

_SHARED = set(Reading.__struct_fields__) & set(Result.__struct_fields__)


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    for result in decode(output.text.encode(errors="replace"), output.source).results:
        yield Reading(**{name: getattr(result, name) for name in _SHARED})


FORMAT = Format(
    read=read,
    looks_like=(r'"(?:git_hash|github_repo|compute_runtime)\\?"',),
    expects="a run with results",
    separate=False,
)
