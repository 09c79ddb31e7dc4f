"""The process's own malloc, which LD_PRELOAD may have replaced."""

from pathlib import Path

from steadybench.probe.device import Backend, Found
from steadybench.probe.native import Library, file_of


class Host(Backend):
    def __init__(self) -> None:
        super().__init__()
        process = Library(None, lambda _: "out of memory")
        self.malloc, self.free = process.malloc, process.free


def devices() -> list[Found]:
    library = file_of(Host().malloc.address)
    return [Found(Host, name=f"malloc of {Path(library).name}", library=library)]
