"""UMF's benchmarks, which use Google Benchmark."""

from collections.abc import Iterator

from msgspec import structs

from steadybench.formats.known.google_benchmark import by_name, reading_of
from steadybench.formats.numbers import as_text
from steadybench.formats.reading import Output, Reading
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation

_OVERHEAD = "memory_overhead"


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    """Names are "pool/configuration". A pool that has a provider also tells its fragmentation."""
    for name, case in by_name(output).items():
        pool, _, configuration = (name or "").partition("/")
        readings = {configuration: reading_of(name, case, "real_time")}
        if any(as_text(row.cells.get(_OVERHEAD)) for row in case.rows):
            overhead = structs.replace(reading_of(name, case, _OVERHEAD), unit="%")
            readings[f"FRAGMENTATION_{configuration}"] = overhead
        for text, reading in readings.items():
            label, fields = name and f"{text} {pool}".strip(), {"case": text, "pool": pool}
            yield structs.replace(reading, label=label, fields=fields, lower_is_better=True)


FORMAT = Format(
    read=read,
    looks_like=(r"\bmemory_overhead\b",),
    expects="benchmarks, with --benchmark_format=csv or json",
)
