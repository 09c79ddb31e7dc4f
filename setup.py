"""What is compiled from C; everything else is declared in pyproject.toml."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, CompileError, ExecError

TAPE = Extension(
    "steadybench.probe._tape",
    ["src/steadybench/probe/_tape.c"],
    depends=["src/steadybench/bench/include/steadybench/counting.h"],
    define_macros=[("Py_LIMITED_API", "0x030B0000")],
    py_limited_api=True,
    # Reading, comparing and reporting install without a compiler.
    optional=not os.environ.get("STEADYBENCH_REQUIRE_EXTENSION"),
)
# A program, not a module. Without it, one in Python takes its place.
STARTER = Extension(
    "steadybench.runner.process._starter",
    ["src/steadybench/runner/process/starter.c"],
    optional=TAPE.optional,
)
# A library that CUDA's driver loads. Without it, a comparison says that it cannot trace.
INJECTED = Extension(
    "steadybench.runner.observers.cuda._inject",
    ["src/steadybench/runner/observers/cuda/inject.c"],
    depends=[f"src/steadybench/runner/observers/cuda/{name}.h" for name in ("cupti", "find_cupti")],
    libraries=["dl", "pthread"],
    py_limited_api=True,
    optional=TAPE.optional,
)


class ExplainedBuild(build_ext):
    """Names what is lacking. Of a build that goes on, pip shows the output only with -v."""

    def get_ext_filename(self, name: str) -> str:
        is_starter = STARTER.name.endswith(name)
        return name.replace(".", os.sep) if is_starter else super().get_ext_filename(name)

    def build_extension(self, extension: Extension) -> None:
        if extension.name == STARTER.name:
            objects = self.compiler.compile(extension.sources, output_dir=self.build_temp)
            self.compiler.link_executable(objects, self.get_ext_fullpath(extension.name))
            return
        try:
            super().build_extension(extension)
        except (CCompilerError, ExecError) as error:
            cause = self._lacking() or error
            raise CompileError(f"the built-in suite cannot be built: {cause}") from error

    def _lacking(self) -> str | None:
        if not shutil.which(compiler := self.compiler.compiler_so[0]):
            return f"there is no C compiler {compiler}; install gcc"
        if not Path(sysconfig.get_path("include"), "Python.h").exists():
            return "Python's headers are absent; install python3-dev, or python3-devel"
        return None


setup(
    cmdclass={"build_ext": ExplainedBuild},
    ext_modules=[TAPE, STARTER, INJECTED] if sys.platform == "linux" else [],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
