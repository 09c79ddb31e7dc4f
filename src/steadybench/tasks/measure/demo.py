"""The first run: an ordinary `ab` of two versions of a small program, on this machine's runtime."""

from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from steadybench.model.comparison import Comparison
from steadybench.model.errors import InputError
from steadybench.model.plan import Request, Variant
from steadybench.model.progress import Progress
from steadybench.plan.context import Context
from steadybench.plan.providers.builtin.survey import SurveyedBackend, look_at
from steadybench.probe.backends import BACKENDS
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.settings import Settings
from steadybench.suites.config import Config
from steadybench.tasks.measure.ab_jobs import Experiment, run_ab
from steadybench.tasks.measure.ab_stop_rule import AbOptions

_GPUS_FIRST = ("cuda", "l0", "opencl")
_BUDGET = 22.0  # seconds; less would leave a slow machine too few pairs for a verdict


class Runtime(NamedTuple):
    description: str
    env: dict[str, str]  # tells `demo/pipeline.py` to use it


NUMPY = Runtime("the CPU, through NumPy", {"RUNTIME": "numpy"})


def find_runtime(backend: str | None) -> Runtime:
    """The first of those with a device. One that is asked for must have one."""
    if backend == "host":
        return NUMPY
    with Launcher() as launcher:
        context = Context(Config(), Request(), Variant(), launcher, Progress())
        for name in [backend] if backend else _GPUS_FIRST:
            [found] = look_at([name], context)
            if found.survey.devices:
                return _runtime(found)
    if backend:
        why = "; ".join(filter(None, (found.survey.problem, found.survey.remedy)))
        raise InputError(f"--backend {backend} has no device: {why}")
    return NUMPY


def run_demo(runtime: Runtime, settings: Settings, machine: str, progress: Progress) -> Comparison:
    job = Experiment(
        config=Config(),
        request=Request(file=Path(str(files("steadybench.demo") / "pipeline.py"))),
        variants=tuple(
            Variant(name=version, env=runtime.env | {"VERSION": version})
            for version in ("direct", "staged")
        ),
        settings=settings,
        options=AbOptions(budget=_BUDGET, name="demo", machine=machine),
    )
    return run_ab(job, None, progress)


def _runtime(found: SurveyedBackend) -> Runtime:
    env = {"RUNTIME": found.name}
    if "--cpu-runtime" in found.launch.command:
        env["CPU_RUNTIME"] = "1"
    return Runtime(f"{found.survey.devices[0].name}, through {BACKENDS[found.name]}", env)
