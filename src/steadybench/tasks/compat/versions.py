"""--detect-version: the toolchain's commit and the driver's release, without the network."""

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from steadybench.git.commits import web_address
from steadybench.machine.sycl import intel_build
from steadybench.model.benchmark import Launch
from steadybench.model.errors import InputError, nearest
from steadybench.model.plan import Plan
from steadybench.model.run import Commit
from steadybench.plan.inspection import TIMEOUT, Inspector
from steadybench.runner.process.launcher import Launcher
from steadybench.suites.targets import SELECTOR
from steadybench.suites.toolchain import FORCE_LOAD, compiler_in, toolchain_of

KINDS = ("sycl", "compute_runtime")
_ORIGIN = re.compile(r"\((\S+) ([0-9a-f]{7,40})\)")


def detect_versions(kinds: Sequence[str], plan: Plan) -> Plan:
    """What cannot be detected is said in the plan's notes."""
    for kind in kinds:
        if kind not in KINDS:
            hint = nearest(kind, KINDS)
            raise InputError(f"--detect-version takes {' and '.join(KINDS)}, not {kind!r}{hint}")
    blank = Launch(unset=(SELECTOR, FORCE_LOAD))
    with Launcher() as launcher:
        if "sycl" in kinds:
            plan = _with_commit(plan, toolchain_of(plan.variant).under(blank), launcher)
        if "compute_runtime" in kinds:
            # The release's name comes through OpenCL, so nothing may hide that adapter.
            env = {k: v for k, v in plan.variant.env.items() if k not in blank.unset}
            anywhere = toolchain_of(replace(plan.variant, env=env, adapter=None)).under(blank)
            plan = _with_release(plan, anywhere, launcher)
    return plan


def _with_commit(plan: Plan, setting: Launch, launcher: Launcher) -> Plan:
    compiler = compiler_in(plan.variant.sycl)
    if compiler is None:
        return _noted(plan, "the SYCL commit is unknown: it needs --sycl DIR with bin/clang++")
    env = setting.environment()
    done = launcher.run([str(compiler), "--version"], env=env, timeout=TIMEOUT)
    origin = _ORIGIN.search(done.stdout)
    if origin is None:
        said = done.problem or done.stdout.partition("\n")[0]
        return _noted(plan, f"the SYCL commit is unknown: {compiler.name} --version gives {said}")
    return replace(plan, commit=Commit(hash=origin[2], repository=web_address(origin[1])))


def _with_release(plan: Plan, setting: Launch, launcher: Launcher) -> Plan:
    sighting = Inspector(launcher, plan.variant.sycl).sighting(setting)
    devices = sighting.listing.devices if sighting else ()
    level_zero = next((d.driver for d in devices if d.backend == "level_zero"), None)
    if level_zero is None:
        return _noted(plan, "the driver's release is unknown: sycl-ls lists no Level Zero device")
    names = [os.environ.get("COMPUTE_RUNTIME_TAG_CACHE", "").strip()]
    names += [device.driver for device in devices if device.backend == "opencl"]
    build = intel_build(level_zero)
    release = next((name for name in names if build and intel_build(name) == build), level_zero)
    return replace(plan, driver=release)


def _noted(plan: Plan, note: str) -> Plan:
    return replace(plan, notes=(*plan.notes, note))
