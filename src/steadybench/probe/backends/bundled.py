"""The runtimes that the extras `cpu` and `ur` install beside Python."""

import ctypes
import os
import site
import sys
from pathlib import Path

from steadybench.probe.errors import AbsentError

CPU_RUNTIME = "libintelocl.so"


def bundled(name: str) -> Path | None:
    places = (Path(prefix, "lib", name) for prefix in (sys.prefix, site.getuserbase()))
    return next((path for path in places if path.exists()), None)


def use_cpu_runtime() -> None:
    """Make the extra's OpenCL runtime known to everything that this process loads later.

    The .icd file that it installs names a wrong path, and not every system's loader reads
    OCL_ICD_FILENAMES, so its own loader is loaded first.
    """
    runtime = bundled(CPU_RUNTIME) or Path(sys.prefix, "lib", CPU_RUNTIME)
    os.environ["OCL_ICD_FILENAMES"] = str(runtime)
    try:
        ctypes.CDLL(str(runtime))  # brings libraries that the loader needs and cannot find
        ctypes.CDLL(str(runtime.with_name("libOpenCL.so.1")))
    except OSError as error:
        raise AbsentError(str(error), "install the extra `cpu`: pip install '.[cpu]'") from None
