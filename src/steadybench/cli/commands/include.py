"""`steadybench include`."""

from steadybench.bench.launch import INCLUDE


def command() -> None:
    """Print the folder of steadybench.h and steadybench.hpp, for -I or CMake's steadybench_DIR."""
    print(INCLUDE)
