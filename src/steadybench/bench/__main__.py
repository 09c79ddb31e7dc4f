"""Serves a file of cases. Any interpreter can run this script by its path: `PYTHON SCRIPT FILE`."""

# Importing pathlib would slow every launch.
# ruff: noqa: PTH118, PTH120
import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec, spec_from_file_location


def _lend_this_package() -> None:
    """Make `steadybench.bench` importable, and nothing that is installed beside it."""
    folder = os.path.dirname(os.path.realpath(__file__))
    if sys.path and os.path.realpath(sys.path[0]) == folder:
        del sys.path[0]
    if find_spec("steadybench") is None:
        sys.modules["steadybench"] = module_from_spec(
            ModuleSpec("steadybench", None, is_package=True)
        )
    spec = spec_from_file_location("steadybench.bench", os.path.join(folder, "__init__.py"))
    assert spec and spec.loader
    package = sys.modules[spec.name] = module_from_spec(spec)
    vars(import_module("steadybench"))["bench"] = package
    spec.loader.exec_module(package)


# Also in the workers that multiprocessing spawns: they import this script, then the user's file.
_lend_this_package()

if __name__ == "__main__" and sys.argv[1:2] == ["--setup-cache"]:
    from steadybench.bench.asv_suite import make_cache

    make_cache(*sys.argv[2:])
elif __name__ == "__main__":
    from steadybench.bench.serving import main

    sys.exit(main(sys.argv[1:]))
