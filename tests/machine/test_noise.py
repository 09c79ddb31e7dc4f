import pytest
from fake_system import write

from steadybench.machine import noise

CPU = "sys/devices/system/cpu"
QUIET = {
    f"{CPU}/cpu0/cpufreq/scaling_governor": "powersave",  # not one of the measuring CPUs
    f"{CPU}/cpu1/cpufreq/scaling_governor": "performance",
    f"{CPU}/cpu1/topology/thread_siblings_list": "1",
    f"{CPU}/cpufreq/boost": 0,
    "proc/cpuinfo": "flags : fpu sse",
    "proc/self/cgroup": "0::/ci/job",
    "proc/self/mountinfo": "30 23 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw",
    "sys/fs/cgroup/ci/job/cpu.max": "max 100000",
    "sys/class/power_supply/BAT0/status": "Charging",
}


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(noise, "_WATCH_SECONDS", 0)


def noisy(root):
    return {f.check: f.remedy for f in noise.noise_findings([1], root) if f.status == "noisy"}


def test_a_quiet_machine_and_one_that_tells_nothing_get_no_advice(tmp_path):
    assert noisy(tmp_path) == {}
    write(tmp_path, QUIET)
    assert noisy(tmp_path) == {}


@pytest.mark.parametrize(
    ("file", "content", "check", "remedy"),
    [
        (f"{CPU}/cpu1/cpufreq/scaling_governor", "schedutil", "governor", "echo performance |"),
        (f"{CPU}/cpufreq/boost", 1, "turbo", f"echo 0 | sudo tee /{CPU}/cpufreq/boost"),
        (f"{CPU}/intel_pstate/no_turbo", 0, "turbo", f"echo 1 | sudo tee /{CPU}/intel_pstate"),
        (f"{CPU}/cpu1/topology/thread_siblings_list", "1,9", "SMT", "smt/control"),
        ("proc/cpuinfo", "flags : fpu hypervisor", "virtual machine", "steadybench ab"),
        ("sys/fs/cgroup/ci/cpu.max", "50000 100000", "CPU quota", "--cpuset-cpus"),
        ("sys/class/power_supply/BAT0/status", "Discharging", "power", "plug in"),
    ],
)
def test_each_source_of_noise_has_its_remedy(tmp_path, file, content, check, remedy):
    write(tmp_path, QUIET | {file: content})
    found = noisy(tmp_path)
    assert list(found) == [check]
    assert remedy in found[check]


def stat(*busy):
    lines = (f"cpu{n} {ticks} 0 0 {100 - ticks} 0 0 0 0 {ticks} 0" for n, ticks in enumerate(busy))
    return "cpu  1 1 1 1 1 1 1 1 0 0\n" + "\n".join(lines) + "\nintr 5\n"


def test_load_is_judged_by_cpu(monkeypatch):
    monkeypatch.setattr(noise.os, "sched_getaffinity", lambda pid: {0, 1, 2})
    start = stat(0, 0, 0).replace(" 100 ", " 0 ")
    assert noise.load([1], start, stat(50, 2, 0)).status == "ok"
    taken = noise.load([1], start, stat(50, 80, 0))
    assert taken.detail == "other work takes up to 80% of CPU 1"
    assert "--cpus 2" in taken.remedy
    assert "2.0 other CPUs" in noise.load([1], start, stat(100, 0, 100)).detail
    assert noise.load([1], start, start).status == "unknown"
