"""One of several ways to do a case's work, which share its inputs."""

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
