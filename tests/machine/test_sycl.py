import pytest
from scripted_suites import V1

from steadybench.machine.sycl import driver_at_least, read_listing

CPU = "Intel(R) OpenCL, Xeon [2026.20.1.0.12_160000]"


def loaded(adapter):
    file = f"libur_adapter_{adapter}.so.0"
    return f"<LOADER>[INFO]: loaded adapter 0x0x7f10 ({file}) from /sycl/lib/{file}\n"


def test_three_adapters_load_and_one_has_the_device():
    listing = read_listing(
        f"""[opencl:cpu][opencl:0] {CPU}
        Platforms: 1
            Architecture: x86_64
        default_selector()      : cpu, {CPU}
        gpu_selector()          : No device of requested type available.""",
        "<LOADER>[INFO]: failed to load adapter 'libur_adapter_hip.so.0' with error: absent\n"
        + "".join(map(loaded, ["level_zero", "level_zero_v2", "opencl"])),
    )
    assert listing.loaded == ("level_zero", "level_zero_v2", "opencl")
    assert (listing.served.adapter, listing.architecture) == ("opencl", "x86_64")
    assert listing.served.device.driver == "2026.20.1.0.12_160000"


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("<LOADER>[WARNING]: Detected {} /sycl/lib/absent.so", "nonexistent path"),
        ("UR adapter initialization failed: 43 ({})", "UR_RESULT_ERROR_UNSUPPORTED_VERSION"),
        ("UR adapter initialization failed: 37 ({})", "UR_RESULT_ERROR_UNINITIALIZED"),
    ],
)
def test_a_loaded_adapter_is_not_a_used_one(log, cause):
    listing = read_listing("No platforms found", loaded("cuda") + f"{log.format(cause)}\n" * 2)
    assert (listing.served, listing.empty) == (None, True)
    assert [cause in line for line in listing.trouble] == [True]


def test_the_default_device_of_several_is_the_one_served():
    listing = read_listing(
        f"""[opencl:cpu][opencl:0] Intel(R) OpenCL, Xeon [2025.1]
        [level_zero:gpu][level_zero:0] {V1}, Arc A770 [1.6.34303]
        [level_zero:gpu][level_zero:1] {V1} V2, Arc B580 [1.6.34303]
        Architecture: x86_64
        Architecture: intel_gpu_acm_g10
        Architecture: intel_gpu_bmg_g21
        default_selector()      : gpu, {V1} V2, Arc B580 [1.6.34303]""",
        "<LOADER>[INFO]: unloaded adapter 0x1 (libur_adapter_cuda.so.0)",
    )
    assert (listing.served.adapter, listing.architecture) == ("level_zero_v2", "intel_gpu_bmg_g21")
    assert listing.loaded == ()


def test_output_that_is_not_understood_proves_nothing():
    listing = read_listing("usage: sycl-ls", "")
    assert (listing.served, listing.empty) == (None, False)


@pytest.mark.parametrize(
    ("driver", "wanted", "enough"),
    [
        ("1.6.34303+5", "1.6.34303", True),
        ("1.6.34303+5", "1.10", False),
        ("1.6.34303+5", "25.27.34303.5", True),
        ("1.6.34303+5", "25.31.34666.3", False),
        ("25.27.34303.5", "1.6.34666", False),
        ("1.6.34303+5", "25.27", None),
        ("CUDA 12.4", "12.4.0", True),
        ("", "1", None),
    ],
)
def test_driver_versions(driver, wanted, enough):
    assert driver_at_least(driver, wanted) is enough
