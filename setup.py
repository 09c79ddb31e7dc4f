"""The C extension; everything else is declared in pyproject.toml."""

import sys

from setuptools import Extension, setup

TAPE = Extension(
    "steadybench.probe._tape",
    ["src/steadybench/probe/_tape.c"],
    define_macros=[("Py_LIMITED_API", "0x030B0000")],
    py_limited_api=True,
    optional=True,  # reading, comparing and reporting install without a compiler
)

setup(
    ext_modules=[TAPE] if sys.platform == "linux" else [],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
