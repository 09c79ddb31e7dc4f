"""Every case of the suite. Each module has `cases()`."""

from steadybench.probe.cases import allocator, bandwidth, compiling, copies, graphs, memory, submit
from steadybench.probe.cases.case import TapeCase

_ON_DEVICES = (submit, graphs, copies, bandwidth, memory, compiling)


def cases_of(backend: str) -> dict[str, TapeCase]:
    """By full label, in the order in which they are served."""
    modules = (allocator,) if backend == "host" else _ON_DEVICES
    return {f"{backend} {case.label}": case for module in modules for case in module.cases()}
