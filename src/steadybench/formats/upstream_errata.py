"""What the result files of Intel's scripts get wrong, and which of their labels were renamed."""

import re
from functools import lru_cache

from steadybench.model import units

# These tests measure bandwidth. The scripts have stored them as times, or as lower is better.
_BANDWIDTH_TEST = re.compile(r"\w+_benchmark_\w+ (?:StreamMemory|VectorSum)\b")
# From today's label to the older one. The old copy "from Device to Host" really copied from the
# host, so it is not the same measurement.
_RENAMES = (
    (re.compile(r"^(\S+ SubmitGraph .*) MeasureCompletionTime (?=\d)"), r"\1 measureCompletion "),
    (re.compile(r"^(\S+) ExecImmCopy (?!.*from Device to Host)"), r"\1 ExecImmediateCopyQueue "),
    (re.compile(r"^SYCL-Bench \S+ (?=\S)"), ""),
)


@lru_cache(maxsize=16384)
def corrected(label: str, unit: str, lower_is_better: bool) -> tuple[str, bool, tuple[str, ...]]:
    """The true unit and direction of a stored result, and its former labels."""
    unit = unit.removeprefix("bw ")
    if unit == "μs" and _BANDWIDTH_TEST.match(label):
        unit = "GB/s"
    if units.lower_is_better(unit) is False:
        lower_is_better = False
    former = tuple(new.sub(old, label) for new, old in _RENAMES if new.match(label))
    return unit, lower_is_better, former
