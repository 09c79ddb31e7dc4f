"""A SYCL toolchain and upstream's suites as shell scripts, for hardware that tests do not have."""

from pathlib import Path

V1 = "Intel(R) oneAPI Unified Runtime over Level-Zero"

_LISTER = """
case "$UR_ADAPTERS_FORCE_LOAD" in
*level_zero_v2.so) suffix="{v2_suffix}" ;;
*level_zero.so) ;;
"") [ "$SYCL_UR_USE_LEVEL_ZERO_V2" = 1 ] && suffix="{v2_suffix}" ;;
*) echo "No platforms found - run with '--verbose' to get more details."
   echo "UR adapter initialization failed: 43 (UR_RESULT_ERROR_UNSUPPORTED_VERSION)" >&2; exit ;;
esac
echo "[level_zero:gpu][level_zero:0] {platform}$suffix, Intel(R) Arc(TM) B580 20.1.0 [1.6.34303+5]"
echo "        Architecture: {architecture}"
if [ -z "$UR_ADAPTERS_FORCE_LOAD$ONEAPI_DEVICE_SELECTOR" ]; then
  echo "[opencl:gpu][opencl:0] Intel(R) OpenCL Graphics, Intel(R) Arc(TM) B580 [25.27.34303.5]"
  echo "        Architecture: {architecture}"
fi
"""
_COMPUTE = """
case "$*" in *cpuCounter*) unit="hw instructions [count]" ;; *) unit="time [us]" ;; esac
echo "TestCase,Mean,Median,StdDev,Min,Max,Type,Label [unit]"
echo "SubmitKernel(api=sycl),11.000,${MEDIAN:-10.000},1.00%,9.000,12.000,[CPU],$unit"
"""


def script(path, body):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path.absolute()


def toolchain(folder="sycl", architecture="intel_gpu_bmg_g21", v2_suffix=" V2"):
    """It has a Level Zero GPU, and an OpenCL adapter that finds nothing when it is forced."""
    root = Path(folder).absolute()
    lister = _LISTER.format(platform=V1, architecture=architecture, v2_suffix=v2_suffix)
    script(root / "bin/sycl-ls", lister)
    (root / "lib").mkdir()
    for name in ("sycl", "ur_adapter_level_zero", "ur_adapter_level_zero_v2", "ur_adapter_opencl"):
        (root / f"lib/lib{name}.so").touch()
    return root


def compute_benchmarks(folder="work/compute-benchmarks-build/bin"):
    for runtime in ("sycl", "syclpreview", "l0", "ur"):
        script(f"{folder}/api_overhead_benchmark_{runtime}", _COMPUTE)
