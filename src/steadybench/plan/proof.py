"""Proof of what ran: which adapter, device and libraries serve each benchmark."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from steadybench.machine.sycl import DeviceListing, SyclDevice, driver_at_least
from steadybench.model.benchmark import BUILTIN_SUITE, Benchmark, Launch, Proof
from steadybench.model.notes.planning import Planning
from steadybench.model.plan import Plan, Request, Variant
from steadybench.plan.context import Context
from steadybench.plan.inspection import Linkage, Sighting
from steadybench.suites.targets import SELECTOR, USE_V2, adapter_claimed_by
from steadybench.suites.toolchain import FORCE_LOAD, adapter_file, library_in

UNVERIFIED = "unverified"
_GPU_FAMILIES = ("pvc", "bmg")  # those that upstream's save names carry
_V2_SWITCHES = (USE_V2, "UR_LOADER_USE_LEVEL_ZERO_V2")
_TRUE = ("1", "true", "t", "yes", "y")
_ALLOCATOR = re.compile(r"malloc|umf_proxy")
_RUNTIME = re.compile(r"lib(?:sycl(?:-preview)?|ur_loader)\.so")
_DRIVERS = {
    "level_zero": re.compile(r"/libze_intel_gpu\.so"),
    "opencl": re.compile(r"/lib(?:igdrcl|intelocl|pocl|nvidia-opencl)\.so"),
    "cuda": re.compile(r"/libcuda\.so"),
    "hip": re.compile(r"/libamdhip64\.so"),
}


class _Testimony(NamedTuple):
    evidence: dict[str, str]
    error: str | None = None


def prove(plan: Plan, context: Context) -> Plan:
    """A benchmark that would measure something other than what was asked for gets an `error`."""
    looked_at = (one.launch for one in plan.benchmarks if _needs_sighting(one.proof))
    sightings = list(filter(None, map(context.inspector.sighting, looked_at)))
    served = [sighting.listing.served for sighting in sightings if sighting.listing.served]
    benchmarks = tuple(_proved(b, context) for b in plan.benchmarks)
    notes = [Planning.UNVERIFIED(why=s.problem) for s in sightings if s.problem]
    devices = [one.device for one in served]
    adapters = dict.fromkeys(
        b.proof.evidence["adapter"] for b in benchmarks if "adapter" in b.proof.evidence
    )
    if devices:
        context.progress.say(
            f"Adapter {', '.join(adapters) or served[0].adapter} on {devices[0].name}"
        )
    return replace(
        plan,
        benchmarks=benchmarks,
        devices=tuple(dict.fromkeys([*plan.devices, *devices])),
        driver=devices[0].driver if devices else plan.driver,
        evidence=plan.evidence | ({"adapter": next(iter(adapters))} if len(adapters) == 1 else {}),
        notes=tuple(dict.fromkeys([*plan.notes, *notes])),
    )


def _needs_sighting(proof: Proof) -> bool:
    return not (proof.error or proof.skip) and bool(proof.through_adapter or proof.min_driver)


def _proved(benchmark: Benchmark, context: Context) -> Benchmark:
    launch, proof = benchmark.launch, benchmark.proof
    variant, request, inspector = context.variant, context.request, context.inspector
    if proof.error or proof.skip:
        return benchmark
    if benchmark.suite == BUILTIN_SUITE:  # it has given its own evidence
        adapter = proof.evidence.get("adapter")
        return benchmark.changed(error=adapter and _false_name(request.save_name, adapter))
    findings = []
    if proof.through_adapter:
        findings.append(_adapter(launch, variant, request, inspector.sighting(launch)))
    if preloaded := re.findall(r"[^\s:]+", launch.environment().get("LD_PRELOAD", "")):
        findings.append(_preload(launch, preloaded, inspector.linkage(launch)))
    if variant.sycl and proof.through_adapter:
        findings.append(_runtime(variant.sycl, inspector.linkage(launch)))
    if variant.adapter:
        findings.append(_Testimony({}, _false_name(request.save_name, variant.adapter)))
    evidence = {kind: text for finding in findings for kind, text in finding.evidence.items()}
    error = next((finding.error for finding in findings if finding.error), None)
    skip = None
    if proof.min_driver and not error:
        skip = _held_back(proof.min_driver, inspector.sighting(launch))
    return benchmark.changed(evidence=proof.evidence | evidence, error=error, skip=skip)


def _adapter(
    launch: Launch, variant: Variant, request: Request, sighting: Sighting | None
) -> _Testimony:
    if sighting and sighting.listing.empty:
        return _Testimony({}, _no_device(launch, variant, sighting.listing))
    if not (sighting and sighting.listing.served):
        return _Testimony({"adapter": UNVERIFIED}, _absent_adapter(variant))
    served = sighting.listing.served
    device = served.device
    evidence = {"adapter": served.adapter, "platform": device.platform, "device": device.name}
    error = (
        _false_name(request.save_name, served.adapter)
        or _false_gpu(request.save_name, served)
        or _ignored_switch(launch, served.adapter)
    )
    if variant.adapter not in (None, served.adapter):
        seen = f"adapter {variant.adapter} was asked for, but {served.adapter} serves the benchmark"
        error = "; ".join(filter(None, [f"{seen} ({device.platform})", _absent_adapter(variant)]))
    if variant.driver and not error:
        driver = _driver(variant.driver, served, sighting.libraries)
        return _Testimony(evidence | driver.evidence, driver.error)
    return _Testimony(evidence, error)


def _no_device(launch: Launch, variant: Variant, listing: DeviceListing) -> str:
    env = launch.environment()
    causes = [_absent_adapter(variant), *listing.trouble]
    if listing.loaded and not listing.trouble:
        causes.append(f"loaded: {', '.join(listing.loaded)}")
    if selector := env.get(SELECTOR):
        hint = ", where v2 is written level_zero" if "level_zero_v2" in selector else ""
        causes.append(f"{SELECTOR} is {selector}{hint}")
    if FORCE_LOAD in env and not variant.adapter:
        causes.append(f"{FORCE_LOAD} is {env[FORCE_LOAD]}")
    subject = f"adapter {variant.adapter}" if variant.adapter else "SYCL"
    return "; ".join([f"{subject} finds no device", *filter(None, causes)])


def _absent_adapter(variant: Variant) -> str | None:
    if not (variant.sycl and variant.adapter):
        return None
    file = adapter_file(variant.adapter)
    return None if library_in(variant.sycl, file) else f"{variant.sycl}/lib has no {file}"


def _false_name(save_name: str, adapter: str) -> str | None:
    claimed = adapter_claimed_by(save_name)
    if claimed in (None, adapter):
        return None
    return f"the name {save_name} says adapter {claimed}, but this would measure {adapter}"


def _false_gpu(save_name: str, served: SyclDevice) -> str | None:
    named = set(save_name.lower().split("_")) & set(_GPU_FAMILIES)
    seen = {family for family in _GPU_FAMILIES if family in served.architecture}
    if not named or not seen or named & seen:
        return None
    return f"the name {save_name} says another GPU than {served.architecture}"


def _ignored_switch(launch: Launch, adapter: str) -> str | None:
    """The loader pays no heed to these variables once an adapter is forced."""
    env = launch.environment()
    switches = {name: env[name] for name in _V2_SWITCHES if env.get(name)}
    wants_v2 = any(value.lower() in _TRUE for value in switches.values())
    if not switches or adapter != ("level_zero" if wants_v2 else "level_zero_v2"):
        return None
    given = " ".join(f"{name}={value}" for name, value in switches.items())
    return f"{given} has no effect: adapter {adapter} serves the benchmark; --target sets both"


def _driver(folder: Path, served: SyclDevice, libraries: tuple[str, ...]) -> _Testimony:
    pattern = _DRIVERS.get(served.device.backend)
    files = [file for file in libraries if pattern and pattern.search(file)]
    if not files:
        return _Testimony({"driver file": UNVERIFIED})
    if inside := [file for file in files if _is_inside(file, folder)]:
        return _Testimony({"driver file": inside[0]})
    return _Testimony({"driver file": files[0]}, f"the driver is {files[0]}, not one in {folder}")


def _runtime(sycl: Path, linkage: Linkage | None) -> _Testimony:
    """A program's RPATH wins over the library path, and may keep it on the old toolchain."""
    libraries = linkage.libraries if linkage else {}
    files = [os.path.normpath(file) for name, file in libraries.items() if _RUNTIME.match(name)]
    for file in files:
        if not _is_inside(file, sycl):
            return _Testimony({"runtime": file}, f"the program loads {file}, not the one in {sycl}")
    return _Testimony({"runtime": files[0]} if files else {})


def _preload(launch: Launch, wanted: list[str], linkage: Linkage | None) -> _Testimony:
    if linkage is None:
        return _Testimony({"preload": UNVERIFIED})
    if linkage.static:
        problem = f"LD_PRELOAD has no effect: {launch.command[0]} is linked statically"
        return _Testimony({}, problem if "LD_PRELOAD" in launch.env else None)
    for name in wanted:
        if name not in linkage.libraries and "$" not in name:  # the loader expands $LIB
            return _Testimony({}, f"LD_PRELOAD has no effect: {name} cannot be loaded")
    files = [linkage.libraries.get(name, name) for name in wanted]
    evidence = {"preload": " ".join(files)}
    allocators = [file for file in files if _ALLOCATOR.search(Path(file).name)]
    if not allocators and linkage.malloc not in files:
        return _Testimony(evidence)
    evidence["allocator"] = linkage.malloc or UNVERIFIED
    if linkage.malloc and Path(linkage.malloc).name not in [Path(file).name for file in files]:
        return _Testimony(evidence, f"{allocators[0]} is loaded, but malloc is {linkage.malloc}'s")
    return _Testimony(evidence)


def _held_back(wanted: str, sighting: Sighting | None) -> str | None:
    served = sighting and sighting.listing.served
    driver = served.device.driver if served else ""
    enough = driver_at_least(driver, wanted)
    if enough:
        return None
    unsure = ", which cannot be compared with that" if driver and enough is None else ""
    return Planning.HELD_BACK(wanted=wanted, found=(driver or "unknown") + unsure)


def _is_inside(file: str, folder: Path) -> bool:
    """Either the name or the file behind it: installations are often made of links."""
    written, real = Path(os.path.normpath(file)), Path(file).resolve()
    return written.is_relative_to(folder) or real.is_relative_to(folder.resolve())
