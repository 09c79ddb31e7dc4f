"""Real processes that open stand-ins for a GPU's device files, under a stand-in for NVML."""

import json
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pynvml
import pytest
from fake_system import add_card, write

from steadybench.machine.gpu import GpuWatch
from steadybench.runner import context, gpu_use

HOST_PID = 2**22 + 1  # above any process id of this machine
MODELS = ["NVIDIA A100", "NVIDIA H100"]
# As CUDA does, it opens every GPU once, and the one that it uses again and again.
OPENS = """
import glob, os
held = [open(file) for file in glob.glob("root/dev/nvidia?")]
held += [open(f"root/dev/nvidia{n}") for n in os.environ.get("GPU", "") for _ in range(5)]
"""
COMMAND = f"{OPENS}\nimport time; time.sleep(0.25); open('launches', 'a').write('.')"
SERVER = f"""{OPENS}
import sys
print('[{{"label": "case", "unit": "us"}}]', flush=True)
for line in sys.stdin:
    print(5, flush=True)
"""


@pytest.fixture
def gpus(monkeypatch, tmp_path):
    """What NVML answers. A handle is the GPU's number."""
    root = tmp_path / "root"
    write(root, {"dev/nvidia0": "", "dev/nvidia1": ""})
    (root / "proc").symlink_to("/proc")
    monkeypatch.setattr(context, "GpuWatch", partial(GpuWatch, root=root))
    answers = {
        "nvmlInit": lambda: None,
        "nvmlShutdown": lambda: None,
        "nvmlDeviceGetCount": lambda: 2,
        "nvmlDeviceGetHandleByIndex": int,
        "nvmlDeviceGetMinorNumber": int,
        "nvmlDeviceGetName": MODELS.__getitem__,
        "nvmlDeviceGetPciInfo": lambda n: SimpleNamespace(busId=f"00000000:3{n}:00.0"),
        "nvmlDeviceGetClockInfo": lambda n, _: 1000 + n,
        "nvmlDeviceGetComputeRunningProcesses": lambda n: [],
    }

    def answer(name, *arguments):
        if name not in answers:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return answers[name](*arguments)

    for name in [*answers, *(name for name in dir(pynvml) if name.startswith("nvmlDeviceGet"))]:
        monkeypatch.setattr(pynvml, name, partial(answer, name))
    return answers


def configure(program, form, through=()):
    Path("program.py").write_text(program)
    command = json.dumps([*through, sys.executable, "-S", "program.py"])
    entry = f'[[benchmark]]\nname = "b"\ncommand = {command}\nformat = "{form}"\n'
    Path("steadybench.toml").write_text(entry)


def measured(cli, *flags):
    [result] = cli("run", "--iterations", 2, "--format=json", *flags).json["results"]
    assert result["status"] == "ok"
    return result


KINDS = pytest.mark.parametrize(
    ("program", "form"), [(COMMAND, "wall"), (SERVER, "serve")], ids=["command", "served"]
)


@KINDS
@pytest.mark.parametrize("through", [(), ("sh", "-c", '"$@"; true', "sh")], ids=["own", "child's"])
def test_the_gpu_that_is_used_is_named_and_read_without_a_tag(cli, gpus, program, form, through):
    configure(program, form, through)
    result = measured(cli, "--env", "GPU=1")
    assert (result["device"], result["gpu"]["clock_mhz"]) == ("NVIDIA H100", 1001)


@KINDS
def test_gpus_that_are_only_listed_are_not_named(cli, gpus, program, form):
    configure(program, form)
    assert not {"device", "gpu"} & measured(cli).keys()


def test_each_side_of_ab_has_its_own_gpu(cli, gpus):
    configure(SERVER, "serve")
    flags = ("--base-env", "GPU=0", "--new-env", "GPU=1", "--max-pairs", 1, "--format=json")
    assert "device: NVIDIA A100 → NVIDIA H100" in cli("ab", *flags).json["differences"]


def test_a_python_case_has_the_gpu_that_its_own_process_opened(cli, gpus):
    cases = "@bench.case\ndef on_host():\n    return int\n@bench.case\ndef on_gpu():\n"
    opens = "    with open('root/dev/nvidia1'):\n        yield int\n"
    Path("cases.py").write_text(f"from steadybench import bench\n{cases}{opens}")
    results = cli("run", "cases.py", "--iterations", 1, "--format=json").json["results"]
    assert [one.get("device") for one in results] == [None, "NVIDIA H100"]


def test_sliced_commands_have_their_gpu_too(cli, gpus):
    busy = "import time\nwhile time.process_time() < 0.1: pass"
    configure(OPENS + busy, "wall")
    flags = ("--env", "GPU=1", "--method", "sliced", "--max-pairs", 1, "--format=json")
    assert [one["device"] for one in cli("ab", *flags).json["results"]] == ["NVIDIA H100"]


def test_a_containers_only_gpu_may_have_any_number(cli, gpus):
    gpus |= {"nvmlDeviceGetCount": lambda: 1, "nvmlDeviceGetMinorNumber": lambda _: 7}
    configure(SERVER, "serve")
    assert measured(cli)["device"] == "NVIDIA A100"


def test_a_program_that_opens_no_gpu_has_no_driver_started(cli, gpus):
    gpus["nvmlInit"] = pytest.fail
    configure("import time; time.sleep(0.1)", "wall")
    assert "gpu" not in measured(cli)


def test_without_a_gpu_no_process_is_looked_at(cli, gpus, monkeypatch):
    for file in Path("root/dev").iterdir():
        file.unlink()
    monkeypatch.setattr(gpu_use, "procfs", None)
    configure(COMMAND, "wall")
    assert "gpu" not in measured(cli)


@pytest.mark.parametrize(("listed", "others"), [(3, 0), (4, 1)])
def test_in_a_container_a_programs_workers_are_no_strangers(cli, gpus, listed, others):
    gpus["nvmlDeviceGetComputeRunningProcesses"] = lambda n: (
        [SimpleNamespace(pid=HOST_PID)] * listed
    )
    workers = "import time\nfor _ in range(2):\n    if not os.fork(): time.sleep(60)\nimport sys"
    configure(SERVER.replace("import sys", workers), "serve")
    assert measured(cli, "--env", "GPU=1")["gpu"].get("other_processes", 0) == others


@pytest.mark.parametrize(
    ("bits", "retakes"),
    [
        (pynvml.nvmlClocksEventReasonSwPowerCap, 0),
        (pynvml.nvmlClocksEventReasonSwThermalSlowdown, 2),
    ],
    ids=["power", "heat"],
)
def test_work_at_the_power_cap_is_marked_and_not_taken_again(cli, gpus, bits, retakes):
    gpus["nvmlDeviceGetCurrentClocksEventReasons"] = lambda n: bits
    configure(COMMAND, "wall")
    result = measured(cli, "--env", "GPU=0", "--no-explain")
    assert result["gpu"]["throttle_reasons"]
    assert len(Path("launches").read_text()) == len(result["samples"]) + retakes


@pytest.mark.parametrize(("cycles", "is_used"), [(7, True), (0, False)])
def test_an_intel_card_is_used_once_it_has_worked(gpus, tmp_path, cycles, is_used):
    root, address = tmp_path / "intel", "0000:03:00.0"
    add_card(root, address, "8086:e20b", "xe", {"drm/renderD128/dev": "226:128"})
    fields = f"drm-pdev:\t{address}\ndrm-engine-capacity-ccs:\t4\ndrm-cycles-ccs:\t{cycles}"
    write(root / "proc/9", {"fdinfo/5": fields})
    (root / "proc/9/fd").mkdir()
    (root / "proc/9/fd/5").symlink_to(root / "dev/dri/renderD128")
    with GpuWatch(root=root) as watch:
        gpu = watch.used_by({9: watch.opened_by(9)})
    assert (gpu and gpu.address) == (address if is_used else None)
