"""One result, as two sides gave it when they were measured against each other."""

from msgspec import Struct

from steadybench.model.comparison import Method
from steadybench.model.result import Result


class Paired(Struct, frozen=True, kw_only=True):
    """A side that lacks it is None."""

    base: Result | None
    new: Result | None
    # ln(new / base), one per pair of processes. Empty where a value was zero or negative.
    log_ratios: tuple[float, ...] = ()
    mean_shifts: tuple[float, ...] = ()  # how much more that is for their iterations' means
    first_calls: tuple[float | None, float | None] = (None, None)  # of a base's process, and a new
    # Of pairs from one process, in logarithms: the most by which all of them may be off alike.
    margin: float = 0.0
    method: Method = "alternate"
    notes: tuple[str, ...] = ()
