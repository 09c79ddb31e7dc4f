"""One of several ways to do a case's work, which share its inputs."""

import re
from collections.abc import Sequence

from msgspec import Struct

PARAMETER = "impl"  # in the label and the parameters of its series


class Implementation(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    first: str  # the name of the one that it is judged against, which may be itself
    case: str  # the label that its case's implementations share, for this result's metric
    # ln(its value / the first's), one for each process in which they took turns.
    log_ratios: tuple[float, ...] = ()
    mean_shifts: tuple[float, ...] = ()  # how much more that is for their calls' means

    @property
    def is_first(self) -> bool:
        return self.name == self.first


def label_of(case: str, name: str) -> str:
    return f"{case} {PARAMETER}={name}".lstrip()


def may_select(pattern: str | None, case: str, names: Sequence[str]) -> bool:
    """Whether a filter may be after an implementation of a case, of which `names` are likely."""
    if not (pattern and names):
        return False
    if any(re.search(pattern, label_of(case, name)) for name in names):
        return True
    # It may be after a name that is made at run time.
    _, is_named, rest = pattern.rpartition(f"{PARAMETER}=")
    return bool(is_named) and rest.rstrip("$").replace("\\", "") not in names
