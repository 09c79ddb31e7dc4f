"""The process's own malloc, which LD_PRELOAD may have replaced."""

import ctypes
import os
import re
from pathlib import Path

from steadybench.probe.device import Backend, Candidate
from steadybench.probe.native import Library, file_of


class Host(Backend):
    def __init__(self) -> None:
        super().__init__()
        process = Library(None, lambda _: "out of memory")
        self.malloc, self.free = process.malloc, process.free


def devices() -> list[Candidate]:
    library = file_of(Host().malloc.address)
    if library == str(Path("/proc/self/exe").resolve()):
        # A Python that is not position-independent has a stub, which jumps to the first definition.
        definers = (file for file in preloads().values() if file and _malloc_of(file) == file)
        library = next(definers, _malloc_of("libc.so.6"))
    return [Candidate(Host, name=f"malloc of {Path(library).name}", library=library)]


def _malloc_of(name: str) -> str:
    library = Library(name)
    return library.file_with("malloc") if library.has("malloc") else ""


def preloads() -> dict[str, str]:
    """The file of each entry of LD_PRELOAD; empty if the linker passed over it with a warning."""
    names = re.findall(r"[^ :]+", os.environ.get("LD_PRELOAD", ""))
    return {name: _loaded_file(name) for name in names}


def _loaded_file(name: str) -> str:
    try:
        library = ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return ""
    link_map = ctypes.cast(library._handle, ctypes.POINTER(ctypes.c_char_p))  # address, then path
    return os.path.realpath(os.fsdecode(link_map[1]))
