"""The header's two clocks beside the kernels' traced time. It needs nvcc and an NVIDIA GPU.

    python benchmarks/header_clock.py

Each case of bodies/header_clock.cu takes turns with 2.2% more work, in slices of about 2 ms. The
traced time is what `--metric device_time` gives, and comes from processes of its own. The table
has medians over the processes. Exits 1 if the device's clock is more than 1.5 us from the traced
time of the kernel of 12 us.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from programs import BODIES, output_of

from steadybench.bench.launch import INCLUDE
from steadybench.model.amounts import DEVICE_METRICS, DEVICE_TIME
from steadybench.model.benchmark import Benchmark, Interpretation
from steadybench.runner.observers.cuda.activity import Stretch, amounts_in
from steadybench.runner.observers.cuda.trace_files import TraceFolder

TARGET, MOST_DIFFERENCE = "kernel rounds=45", 1500
NAMES = "base", "more"
SLICE_NANOSECONDS, MOST_PASSES, TURNS = 2e6, 50, 20
ON_HOST, ON_DEVICE = " on_device=0", " on_device=1"


class Served(subprocess.Popen):
    def __init__(self, program, env=None):
        pipe = subprocess.PIPE
        super().__init__([program], stdin=pipe, stdout=pipe, text=True, env=env)
        self.labels = [case["label"] for case in json.loads(self.stdout.readline())]

    def ask(self, label, iterations, *words):
        print(self.labels.index(label), iterations, *words, file=self.stdin, flush=True)
        answer = json.loads(self.stdout.readline())
        return answer if answer.keys() & {"value", "ended"} else sys.exit(f"{label}: {answer}")

    def turns(self, label, *words):
        """The answers for each implementation, after a warm-up."""
        time = [self.ask(label, 20, f"of={name}")["value"] for name in NAMES][-1]
        passes = min(int(SLICE_NANOSECONDS / time) + 1, MOST_PASSES)
        answers = {name: [] for name in NAMES}
        for turn in range(TURNS):
            for name in NAMES[:: -1 if turn % 2 else 1]:
                answers[name].append(self.ask(label, passes, f"of={name}", *words))
        return answers


def timed(program):
    """Nanoseconds by label and implementation, and the GPU's name."""
    times = {}
    with Served(program) as served:
        for label in served.labels:
            for name, answers in served.turns(label).items():
                times[label, name] = median(answer["value"] for answer in answers)
        return times, served.ask(label, 1, "end")["facts"]["device"]


def traced(program):
    """The amounts of one pass, by label and implementation."""
    benchmark = Benchmark(suite="", name="", interpretation=Interpretation(format="serve"))
    spans = {}
    with closing(TraceFolder()) as folder:
        with Served(program, folder.tracing(benchmark).launch.environment()) as served:
            for label in (label for label in served.labels if label.endswith(ON_DEVICE)):
                for name, answers in served.turns(label, "trace").items():
                    spans[label, name] = [span for answer in answers for span in answer["spans"]]
        traces = folder.traces()
    return {key: amounts_in(traces, Stretch(own, len(own))) for key, own in spans.items()}


def level_and_change(tries, label):
    level = median(times[label, "base"] for times in tries)
    return level, median(times[label, "more"] / times[label, "base"] - 1 for times in tries)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--processes", type=int, default=3, help="timed, and as many traced")
    parser.add_argument("--program", type=Path, help="bodies/header_clock.cu, already built")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = (arguments.program or Path(folder, "header_clock")).absolute()
        if not arguments.program:
            flags = ["-O2", "-arch=native", f"-I{INCLUDE}", "-o", program]
            output_of(["nvcc", *flags, BODIES / "header_clock.cu"])
        tries = [(*timed(program), traced(program)) for _ in range(arguments.processes)]
    clocked, gpus, amounts = zip(*tries, strict=True)
    busy = [{key: own[DEVICE_TIME] for key, own in one.items()} for one in amounts]
    print(f"{gpus[0]}; times in us\n")
    print("| Case | Kernels | Traced | Device's clock | Difference | Host's clock ", end="")
    print("| More work: traced | device | host |\n|---|" + "---:|" * 8)
    differences = {}
    for label in dict.fromkeys(label for label, _ in amounts[0]):
        case, kernels = label.removesuffix(ON_DEVICE), DEVICE_METRICS["launches"]
        ways = (busy, label), (clocked, label), (clocked, case + ON_HOST)
        (trace, device, host), changes = zip(*(level_and_change(*way) for way in ways), strict=True)
        differences[case] = device - trace
        cells = [case, f"{amounts[0][label, 'base'][kernels]:g}", f"{trace / 1000:.2f}"]
        cells += [f"{device / 1000:.2f}", f"{(device - trace) / 1000:+.2f}", f"{host / 1000:.2f}"]
        print("|", " | ".join([*cells, *(f"{change:+.1%}" for change in changes)]), "|")
    return 0 if abs(differences[TARGET]) <= MOST_DIFFERENCE else 1


if __name__ == "__main__":
    sys.exit(main())
