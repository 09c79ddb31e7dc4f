"""The built-in suite against its floors: the same driver calls from plain C, and rated bandwidth.

    python benchmarks/floors.py --baselines ../shared/baselines [--backend opencl|cuda|l0]...

DIR holds opencl_submit.c, cuda_submit.c and level_zero_submit.c. Each is compiled and measured in
lockstep with the built-in suite, on the same cores. Exits 1 if a target is missed. For `l0`, CPATH
may say where Level Zero's headers are.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pynvml
from msgspec.structs import replace

from steadybench.machine.cpus import choose_cpus
from steadybench.model.plan import Plan, Request, Variant
from steadybench.model.progress import Progress
from steadybench.plan.planning import plans_for
from steadybench.probe import device
from steadybench.runner.settings import Settings
from steadybench.suites.config import Config
from steadybench.tasks.measure.ab import measure_ab
from steadybench.tasks.measure.ab_stop_rule import AbOptions
from steadybench.tasks.measure.measured_run import measure_plan

WITHIN_SHARE, WITHIN_US, LEAST_OF_RATED = 0.05, 0.2, 0.8
TRIAD = "cuda StreamMemory, placement Device, type Triad, size beyond cache"
GRAPH = "SubmitGraph native recording numKernels:10 ioq 1 MeasureCompletionTime"
KERNELS = {
    "SubmitKernel in order not using events": "submit kernels",
    "SubmitKernel in order with measure completion not using events": (
        "submit kernels with completion"
    ),
}
FLOOR_CASES = {
    "opencl": KERNELS,
    "l0": {
        f"SubmitKernel {order}{completion} not using events": f"{order}, {wait} wait"
        for order in ("in order", "out of order")
        for completion, wait in (("", "without"), (" with measure completion", "with"))
    },
    "cuda": KERNELS
    | {
        f"{GRAPH} 0": "submit graph",
        f"{GRAPH} 1": "submit graph with completion",
        "QueueMemcpy from Device to Device, size 1024": (
            "copy 1024 bytes device to device with completion"
        ),
    },
}
CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
LEVEL_ZERO_FLOOR = Path(__file__).with_name("bodies") / "level_zero_floor.c"
SPIRV = device.KERNELS / "kernels.spv"
LINK = {
    "opencl": ["-lOpenCL"],
    "l0": ["-Wl,--allow-shlib-undefined"],
    "cuda": [f"-I{CUDA}/include", f"-L{CUDA}/lib64/stubs", "-lcuda"],
}


def only(plan: Plan, labels: list[str]) -> Plan:
    return replace(plan, benchmarks=tuple(b for b in plan.benchmarks if b.name in labels))


def compiled(backend: str, baselines: Path, folder: Path, words: list | None = None) -> Path:
    program, words = folder / "floor", words or [baselines / f"{backend}_submit.c"]
    subprocess.run(["cc", "-O2", *words, *LINK[backend], "-o", program], check=True)
    return program


def compiled_for(backend: str, plan: Plan, options: argparse.Namespace, folder: Path) -> Path:
    words = None
    if backend == "l0":
        loader = plan.benchmarks[0].proof.evidence["library"]
        words = [LEVEL_ZERO_FLOOR, f"-I{options.baselines}", f'-DSPIRV="{SPIRV}"', loader]
    program = compiled(backend, options.baselines, folder, words)
    if options.after_linking:
        subprocess.run([options.after_linking, program], check=True)
    return program


def builtin_plan(backend: str, driver: Path | None = None, without_gpu: str | None = None) -> Plan:
    request = Request(backends=(backend,), preset="Full")
    variant = Variant(driver=driver, without_gpu=without_gpu)
    [plan] = plans_for(Config(), request, [variant], Progress())
    if not plan.devices:
        sys.exit(plan.benchmarks[0].proof.error)
    print(f"{backend}: {plan.devices[0].name}, driver {plan.devices[0].driver}")
    return plan


def runtime_variables(builtin: Plan) -> dict[str, str]:
    """What lets another program find the runtime that the built-in suite uses."""
    benchmark = builtin.benchmarks[0]
    if "--cpu-runtime" not in benchmark.launch.command:
        return benchmark.launch.env
    runtime = Path(benchmark.proof.evidence["library"])
    return {"OCL_ICD_FILENAMES": str(runtime), "LD_LIBRARY_PATH": str(runtime.parent)}


def floor_plan(builtin: Plan, names: dict[str, str], program: Path) -> Plan:
    """The C program in the built-in suite's place, on the runtime that the suite found."""
    how = {"command": (str(program), "serve"), "env": runtime_variables(builtin)}
    benchmarks = (one.changed(case=names[one.name], **how) for one in builtin.benchmarks)
    return replace(builtin, benchmarks=tuple(benchmarks))


def submission_met(
    backend: str, plan: Plan, options: argparse.Namespace, settings: Settings
) -> bool:
    names = {f"{backend} {label}": name for label, name in FLOOR_CASES[backend].items()}
    builtin = only(plan, list(names))
    with tempfile.TemporaryDirectory() as folder:
        floor = floor_plan(builtin, names, compiled_for(backend, builtin, options, Path(folder)))
        pairing = AbOptions(max_pairs=settings.iterations)
        rows = measure_ab([floor, builtin], settings, pairing, Progress()).rows
    met = True
    for row in rows:
        if row.change is None or row.interval is None:
            print(f"  {names[row.label]}: {row.verdict}: {'; '.join(row.notes)}")
            met = False
            continue
        close = abs(row.change) <= WITHIN_SHARE or abs(row.change * row.base) <= WITHIN_US
        print(
            f"  {names[row.label]:50} C {row.base:6.2f} us, built-in {row.new:6.2f} us:"
            f" {row.change:+.1%} ({row.interval[0]:+.1%} to {row.interval[1]:+.1%},"
            f" {row.pairs} pairs) {'met' if close else 'MISSED'}"
        )
        met &= close
    return met


def triad_met(plan: Plan, settings: Settings) -> bool:
    pynvml.nvmlInit()
    card = pynvml.nvmlDeviceGetHandleByPciBusId(plan.devices[0].address)
    megahertz = pynvml.nvmlDeviceGetMaxClockInfo(card, pynvml.NVML_CLOCK_MEM)
    rated = 2 * megahertz * pynvml.nvmlDeviceGetMemoryBusWidth(card) / 8 / 1000  # double data rate
    settings = replace(settings, iterations=None)
    run = measure_plan(only(plan, [TRIAD]), settings, Progress(), name="triad", machine="")
    (result,) = run.results
    if result.value is None:
        print(f"  triad: {result.reason}")
        return False
    met = result.value >= LEAST_OF_RATED * rated
    print(
        f"  triad beyond the cache: {result.value:.0f} GB/s, {result.value / rated:.1%} of the"
        f" rated {rated:.0f} GB/s: {'met' if met else 'MISSED'}"
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--baselines", type=Path, required=True, metavar="DIR")
    parser.add_argument("--backend", action="append", choices=FLOOR_CASES)
    parser.add_argument("--driver", type=Path, metavar="DIR")
    parser.add_argument("--without-gpu", metavar="FAMILY")
    parser.add_argument("--after-linking", metavar="PROGRAM", help="is given each C program")
    parser.add_argument("--cpus", metavar="LIST")
    parser.add_argument("--pairs", type=int, default=20)
    options = parser.parse_args()
    if not options.baselines.is_dir():
        print(f"skipped: needs the plain-C floors, and {options.baselines} is not a folder")
        return 0
    settings = Settings(cpus=choose_cpus(options.cpus), iterations=options.pairs)
    [listed] = plans_for(Config(), Request(listing=True), [Variant()], Progress())
    found = {one.name.split()[0] for one in listed.benchmarks if not one.proof.error}
    present = [name for name in FLOOR_CASES if name in found]
    met = True
    for backend in options.backend or present:
        plan = builtin_plan(backend, options.driver, options.without_gpu)
        met &= submission_met(backend, plan, options, settings)
        if backend == "cuda":
            met &= triad_met(plan, settings)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
