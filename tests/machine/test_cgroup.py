"""Control groups, as containers, systemd and Slurm lay them out."""

from types import SimpleNamespace

import psutil
import pytest
from fake_system import write

from steadybench.machine import cgroup
from steadybench.runner.sampling import cpu_load

GIB = 2**30
TOP, JOB = "sys/fs/cgroup", "slurm/uid_1/job_7"


def mount(place="", controllers="", top="/"):
    kind = f"cgroup cgroup rw,{controllers}" if controllers else "cgroup2 cgroup2 rw,nsdelegate"
    return f"30 23 0:26 {top} /{TOP}/{place} rw,relatime shared:4 - {kind}"


def system(root, groups, mounts, files):
    write(root, {"proc/self/cgroup": groups, "proc/self/mountinfo": "\n".join(mounts)})
    write(root / TOP, files)
    return root


def v1_quota(folder, microseconds):
    return {f"{folder}/cpu.cfs_quota_us": microseconds, f"{folder}/cpu.cfs_period_us": 100_000}


LAYOUTS = {
    "v2, in a container": ("0::/", [mount()], {"cpu.max": "150000 100000"}),
    "v2, above our group": (
        f"0::/{JOB}/step_0",
        [mount()],
        {f"{JOB}/cpu.max": "75000 50000", f"{JOB}/step_0/cpu.max": "max 100000"},
    ),
    "v1 beside v2, on the host": (
        f"5:cpuset:/other\n4:cpu,cpuacct:/{JOB}/step_0\n0::/user.slice",
        [mount("cpu,cpuacct", "cpu,cpuacct"), mount("cpuset", "cpuset"), mount("unified")],
        v1_quota("cpu,cpuacct", -1) | v1_quota(f"cpu,cpuacct/{JOB}", 150_000),
    ),
    "v1, in a container that is shown the host's path": (
        "3:cpu:/docker/a b:c",
        [mount("cpu", "cpu", top=r"/docker/a\040b:c")],
        v1_quota("cpu", 150_000),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_quota_is_found(tmp_path, layout):
    assert [one.cpus for one in cgroup.cpu_quotas(system(tmp_path, *LAYOUTS[layout]))] == [1.5]


def test_a_group_outside_what_is_mounted_has_no_known_quota(tmp_path):
    assert cgroup.cpu_quotas(tmp_path) == []
    assert cgroup.cpu_quotas(system(tmp_path, "0::/../other", [mount()], {"cpu.max": "1 2"})) == []


@pytest.mark.parametrize(
    ("groups", "mounted", "files", "room"),
    [
        ("0::/job", mount(), {"memory.max": "max", "memory.current": GIB}, 64),
        (
            "0::/job/step",
            mount(),
            {"memory.max": 8 * GIB, "memory.current": 7 * GIB, "memory.stat": f"active_file {GIB}"},
            2,
        ),
        ("0::/job", mount(), {"memory.high": GIB, "memory.current": 2 * GIB}, 0),
        (
            "4:memory:/job/step",
            mount("", "memory"),
            {
                "memory.limit_in_bytes": 8 * GIB,
                "memory.usage_in_bytes": 7 * GIB,
                "memory.stat": f"inactive_file 0\ntotal_inactive_file {2 * GIB}",
            },
            3,
        ),
    ],
)
def test_the_room_for_processes_is_within_the_jobs_limit(
    tmp_path, monkeypatch, groups, mounted, files, room
):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=64 * GIB))
    system(tmp_path, groups, [mounted], {f"job/{name}": text for name, text in files.items()})
    assert cgroup.available_memory(tmp_path) == room * GIB


@pytest.mark.parametrize("others", [[], ["true"]])
@pytest.mark.parametrize("paused", [0, 10**6])
def test_a_quota_that_paused_the_benchmarks_gets_a_note(cli, tmp_path, monkeypatch, others, paused):
    system(tmp_path, *LAYOUTS["v2, in a container"])
    write(tmp_path / TOP, {"cpu.stat": "nr_periods 900\nnr_throttled 500"})
    monkeypatch.setattr(cpu_load, "cpu_quotas", lambda: cgroup.cpu_quotas(tmp_path))
    monkeypatch.setattr(cpu_load, "_LEAST_SECONDS", 1e-9)
    monkeypatch.setattr(cpu_load.CpuLoad, "_crowding", lambda self: None)
    pausing = f"echo nr_throttled {500 + paused} > {TOP}/cpu.stat"
    printed = cli("time", "--shell", pausing, *others, "--runs", 1).out
    assert ("a quota of 1.5 CPUs paused the benchmarks" in printed) == bool(paused)
