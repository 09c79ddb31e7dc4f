import subprocess
from types import SimpleNamespace

import pynvml
import pytest
from fake_system import add_card, add_i915_client, write

from steadybench.machine.gpu import GpuWatch
from steadybench.machine.gpu_checks import gpu_findings
from steadybench.model.benchmark import Benchmark, Info
from steadybench.model.hardware import Device, GpuState

ADDRESS = "0000:3b:00.0"
HOST_PID = 2**22 + 1  # above any process id of this machine


def benchmark(tags=(), **evidence):
    return Benchmark(suite="s", name="n", info=Info(tags=tags)).changed(evidence=evidence)


def read(root, what=None, own=0, devices=()):
    with GpuWatch(devices, root) as watch:
        return watch.read(what or benchmark(address=ADDRESS), own)


@pytest.fixture
def nvml(monkeypatch):
    """One GPU's answers by call. A function is asked, an error raised; the rest is unsupported."""
    answers = {
        "nvmlInit": None,
        "nvmlShutdown": None,
        "nvmlDeviceGetCount": 1,
        "nvmlDeviceGetHandleByIndex": "handle",
        "nvmlDeviceGetName": "NVIDIA H100",
        "nvmlDeviceGetPciInfo": SimpleNamespace(busId="00000000:3B:00.0"),
        "nvmlDeviceGetClockInfo": 1400,
        "nvmlDeviceGetMaxClockInfo": 1980,
        "nvmlDeviceGetTemperature": 61,
        "nvmlDeviceGetPowerUsage": 123_456,
        "nvmlDeviceGetCurrentClocksEventReasons": 0,
        "nvmlDeviceGetComputeRunningProcesses": [],
    }

    def call(name):
        def answer(*arguments):
            found = answers.get(name, pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED))
            found = found(*arguments) if callable(found) else found
            if isinstance(found, Exception):
                raise found
            return found

        return answer

    for name in [*answers, *(name for name in dir(pynvml) if name.startswith("nvmlDeviceGet"))]:
        monkeypatch.setattr(pynvml, name, call(name))
    return answers


@pytest.fixture
def no_nvidia(nvml):
    nvml["nvmlInit"] = pynvml.NVMLError(pynvml.NVML_ERROR_LIBRARY_NOT_FOUND)


def test_nvml_readings(nvml, tmp_path):
    assert read(tmp_path) == GpuState(
        clock_mhz=1400, memory_clock_mhz=1400, temperature_c=61, power_w=123.5
    )


@pytest.mark.parametrize(
    ("bits", "clock", "reasons"),
    [
        (pynvml.nvmlClocksEventReasonGpuIdle, 345, ()),
        (pynvml.nvmlClocksEventReasonApplicationsClocksSetting, 1400, ()),
        (pynvml.nvmlClocksEventReasonSwPowerCap, 1400, ("power cap",)),
        (pynvml.nvmlClocksEventReasonSwPowerCap, 1980, ()),
        (pynvml.nvmlClocksEventReasonSwPowerCap | pynvml.nvmlClocksEventReasonGpuIdle, 345, ()),
        (pynvml.nvmlClocksEventReasonSwThermalSlowdown, 1400, ("temperature",)),
        (pynvml.nvmlClocksEventReasonHwThermalSlowdown, 1980, ("overheating",)),
    ],
)
@pytest.mark.parametrize("call", ["Event", "Throttle"])
def test_only_limits_that_cost_something_are_throttling(nvml, tmp_path, call, bits, clock, reasons):
    del nvml["nvmlDeviceGetCurrentClocksEventReasons"]
    nvml |= {f"nvmlDeviceGetCurrentClocks{call}Reasons": bits, "nvmlDeviceGetClockInfo": clock}
    assert read(tmp_path).throttle_reasons == reasons


def test_every_reading_may_be_unsupported(nvml, tmp_path):
    for name in list(nvml)[4:]:
        del nvml[name]
    nvml["nvmlDeviceGetComputeRunningProcesses"] = pynvml.NVMLLibraryMismatchError("old driver")
    assert read(tmp_path) == GpuState()
    assert [finding.status for finding in gpu_findings(tmp_path)] == ["ok", "ok"]


@pytest.mark.parametrize(("listed", "own", "others"), [(2, 2, 0), (3, 2, 1), (0, 2, 0), (1, 0, 1)])
def test_in_a_container_our_processes_are_counted_off(nvml, tmp_path, listed, own, others):
    nvml["nvmlDeviceGetComputeRunningProcesses"] = [SimpleNamespace(pid=HOST_PID)] * listed
    assert read(tmp_path, own=own).other_processes == others


def test_our_children_are_recognised_where_their_ids_are_listed(nvml, tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        listed = [SimpleNamespace(pid=pid) for pid in (child.pid, HOST_PID)]
        nvml["nvmlDeviceGetComputeRunningProcesses"] = listed
        assert read(tmp_path, own=2).other_processes == 1


def running(*pids):
    return [SimpleNamespace(pid=pid) for pid in pids]


def split(nvml, instances, *, privileged):
    """MIG, with the processes of each instance that this user sees, by its place."""
    absent, denied = map(
        pynvml.NVMLError, (pynvml.NVML_ERROR_NOT_FOUND, pynvml.NVML_ERROR_NO_PERMISSION)
    )
    whole = running(*sum(instances.values(), ())) if privileged else denied
    nvml |= {
        "nvmlDeviceGetMigMode": [pynvml.NVML_DEVICE_MIG_ENABLE] * 2,
        "nvmlDeviceGetMaxMigDeviceCount": 7,
        "nvmlDeviceGetMigDeviceHandleByIndex": lambda _, i: i if i in instances else absent,
        "nvmlDeviceGetComputeRunningProcesses": (
            lambda handle: running(*instances[handle]) if handle in instances else whole
        ),
    }


def test_under_mig_a_container_sees_who_shares_its_instance(nvml, tmp_path):
    split(nvml, {3: (HOST_PID, HOST_PID + 1)}, privileged=False)
    assert read(tmp_path, own=1).other_processes == 1


def test_under_mig_other_instances_are_no_sharers(nvml, tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        split(nvml, {0: (HOST_PID, HOST_PID + 1), 2: (child.pid,)}, privileged=True)
        assert read(tmp_path, own=1).other_processes == 0


@pytest.mark.parametrize("instances", [{}, {0: (), 1: (HOST_PID,)}], ids=["none", "several"])
def test_doctor_does_not_call_an_instance_that_it_cannot_tell_quiet(nvml, tmp_path, instances):
    split(nvml, instances, privileged=False)
    assert [finding.status for finding in gpu_findings(tmp_path)] == ["ok", "unknown"]


def test_free_memory_is_that_of_each_gpu_or_instance(nvml, tmp_path):
    def free():
        with GpuWatch(root=tmp_path) as watch:
            return watch.free_memory()

    assert free() == []
    sizes = {"handle": 80, 0: 10, 2: 20}
    nvml["nvmlDeviceGetMemoryInfo"] = lambda handle: SimpleNamespace(free=sizes[handle])
    assert free() == [80]
    split(nvml, {0: (), 2: ()}, privileged=True)
    assert free() == [10, 20]


def test_an_old_driver_lists_processes_through_its_older_call(nvml, tmp_path):
    nvml["nvmlDeviceGetComputeRunningProcesses"] = pynvml.NVMLLibraryMismatchError("old driver")
    nvml["nvmlDeviceGetComputeRunningProcesses_v2"] = running(HOST_PID)
    assert read(tmp_path).other_processes == 1


def test_a_gpu_whose_name_lacks_its_maker_is_read(nvml, tmp_path):
    nvml["nvmlDeviceGetName"] = "Tesla T4"
    assert read(tmp_path, benchmark(tags=("gpu",))).clock_mhz == 1400


def test_only_the_gpu_that_serves_a_benchmark_is_read(nvml, tmp_path):
    assert read(tmp_path, benchmark()) is None
    assert read(tmp_path, benchmark(adapter="opencl", device="Intel(R) Xeon")) is None
    assert read(tmp_path, benchmark(address="0000:5e:00.0")) is None
    assert read(tmp_path, benchmark(adapter="level_zero", device="Intel(R) Arc")) is None
    assert read(tmp_path, benchmark(tags=("GPU",))).clock_mhz == 1400
    devices = [Device(backend="cuda", name="H100", address="0000:3B:00.0")]
    assert read(tmp_path, benchmark(device="H100"), devices=devices).clock_mhz == 1400
    nvml["nvmlDeviceGetCount"] = 2
    assert read(tmp_path, benchmark(tags=("gpu",))) is None


INTEL_FILES = {
    "i915": ("drm/card1/gt/gt0/", "rps_act_freq_mhz", "rps_max_freq_mhz", "throttle_reason_"),
    "xe": ("tile0/gt0/freq0/", "act_freq", "max_freq", "throttle/reason_"),
}


@pytest.mark.parametrize("driver", INTEL_FILES)
@pytest.mark.parametrize(
    ("clock", "reasons"), [(900, ("sustained power limit",)), (1600, ()), (0, ())]
)
def test_intel_readings(no_nvidia, tmp_path, driver, clock, reasons):
    unit, actual, top, reason = INTEL_FILES[driver]
    card = add_card(tmp_path, ADDRESS, "8086:0bda", driver, {"hwmon/hwmon4/temp2_input": 54000})
    flags = {f"{reason}pl1": 1, f"{reason}thermal": 0, "throttle_reason_status": 1}
    write(card / unit, {actual: clock, top: 1600} | flags)
    assert read(tmp_path) == GpuState(
        clock_mhz=clock or None, temperature_c=54, throttle_reasons=reasons
    )


def test_intel_power_is_the_energy_used_between_readings(no_nvidia, tmp_path, monkeypatch):
    energy = "hwmon/hwmon4/energy1_input"
    card = add_card(tmp_path, ADDRESS, "8086:e20b", "xe", {energy: 1_000_000})
    clock = SimpleNamespace(monotonic=iter([10, 10, 12]).__next__)
    monkeypatch.setattr("steadybench.machine.intel.time", clock)
    with GpuWatch(root=tmp_path) as watch:
        assert watch.read(benchmark(address=ADDRESS), 0).power_w is None
        write(card, {energy: 301_000_000})
        assert watch.read(benchmark(address=ADDRESS), 0).power_w == 150


def test_intel_sharing_counts_only_those_that_compute_on_this_card(no_nvidia, tmp_path):
    add_card(tmp_path, ADDRESS, "8086:e20b", "xe")
    for pid, (card, cycles) in enumerate([(ADDRESS, 7), (ADDRESS, 0), ("0000:00:02.0", 7)]):
        process = tmp_path / f"proc/{HOST_PID + pid}"
        write(process, {"fdinfo/5": f"drm-pdev:\t{card}\ndrm-cycles-ccs:\t{cycles}"})
        (process / "fd").mkdir()
        (process / "fd/5").symlink_to("/dev/dri/renderD128")
    assert read(tmp_path).other_processes == 1


def test_the_out_of_tree_i915_lists_its_clients_in_sysfs(no_nvidia, tmp_path):
    card = add_card(tmp_path, ADDRESS, "8086:0bda", "i915")
    add_i915_client(card, 1, HOST_PID, computed=900)
    add_i915_client(card, 2, HOST_PID, computed=50)  # the same process again
    add_i915_client(card, 3, HOST_PID + 1, computed=0)
    add_i915_client(card, 4, HOST_PID + 2, computed=900, closed=True)
    assert read(tmp_path).other_processes == 1


def test_doctor_names_what_disturbs_a_gpu(nvml, tmp_path):
    nvml |= {
        "nvmlDeviceGetComputeRunningProcesses": [SimpleNamespace(pid=HOST_PID)],
        "nvmlDeviceGetCurrentClocksEventReasons": pynvml.nvmlClocksEventReasonSwPowerCap,
        "nvmlDeviceGetPersistenceMode": 0,
    }
    first, *rest = gpu_findings(tmp_path)
    assert first.detail == f"NVIDIA H100 at {ADDRESS}, 1400 MHz, 1400 MHz memory, 61 °C, 123.5 W"
    assert [f.check for f in rest] == ["GPU sharing", "GPU throttling", "GPU persistence"]
    assert all(finding.status == "noisy" and finding.remedy for finding in rest)


def test_doctor_says_why_a_card_is_unusable(no_nvidia, tmp_path):
    assert [finding.status for finding in gpu_findings(tmp_path)] == ["absent"]
    add_card(tmp_path, "0000:01:00.0", "10de:2330", "nouveau")
    add_card(tmp_path, "0000:02:00.0", "1a03:2000", "ast")
    add_card(tmp_path, "0000:03:00.0", "8086:e20b", "xe", {"drm/renderD128/dev": "226:128"})
    nvidia, intel = (f for f in gpu_findings(tmp_path) if f.status == "unusable")
    assert "driver is nouveau" in nvidia.detail
    assert "--device /dev/dri" in intel.remedy
    write(tmp_path, {"dev/dri/renderD128": ""})
    assert [f for f in gpu_findings(tmp_path) if f.status == "unusable"] == [nvidia]
