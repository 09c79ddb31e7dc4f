"""The outcome of one measurement: a value, a failure or a skip."""

import math
from typing import Any, Literal

from msgspec import Struct, to_builtins

from steadybench.model.amounts import Amount
from steadybench.model.benchmark import Benchmark, Info, Parameters
from steadybench.model.hardware import WITHOUT_GPU, GpuState
from steadybench.model.implementation import Implementation
from steadybench.model.method_settings import IMPLIED_BY_REVISION, METHOD_REVISION
from steadybench.model.rates import Rate, Work, rate_fields, rates_of
from steadybench.model.secrets import masked, masked_name, secrets_of_launch

Status = Literal["ok", "failed", "skipped"]
Key = tuple[str, str]  # suite and label
UNKNOWN_SUITE = "Unknown"  # of a result whose file did not record one
COUNTED_BY, TRACED_BY = "counted_by", "traced_by"  # the evidence that marks an observer's result
_ALWAYS_SHOWN = (
    *("suite", "label", "status", "value", "unit", "lower_is_better", "reason"),
    *("parameters", "reference_value"),
)


class Usage(Struct, frozen=True):
    """What one launch of a command took, in seconds and bytes."""

    seconds: float
    user: float
    system: float
    max_rss: int
    exit_code: int


class Result(Struct, frozen=True, kw_only=True, omit_defaults=True):
    suite: str
    label: str
    status: Status = "ok"
    value: float | None = None  # finite when the status is "ok", else None
    unit: str = ""
    lower_is_better: bool = True
    samples: tuple[float, ...] = ()  # one per launch; in an import, as the program gave them
    # If it was measured again, the value of each measurement. `samples` has all their launches.
    measurements: tuple[float, ...] = ()
    mean_measurements: tuple[float, ...] = ()  # likewise, of `mean`
    statistic: str = ""  # the metric that makes the value of its launches; by default their median
    stddev: float | None = None  # only where the program or upstream reported one
    mean: float | None = None  # of the iterations, where a serving program reported it
    iterations: int | None = None  # of a last run, where the program chose them to fill a time
    max_rss: int | None = None  # the peak resident bytes of a launch, where that was asked for
    usage: tuple[Usage, ...] = ()  # of each launch, where that was asked for
    amounts: tuple[Amount, ...] = ()  # what its causes are found from
    work: Work | None = None  # of one call
    # On a GPU, in `unit`, by the clock that did not give the value: the time for which a call's
    # kernels and copies ran, or the host's time until they were done.
    device_time: float | None = None
    host_time: float | None = None
    reason: str | None = None
    notes: tuple[str, ...] = ()
    settled: bool = True

    benchmark: str = ""  # the name of the benchmark that gave it, where that is not the label
    info: Info = Info()
    threshold: float | None = None
    limit: float | None = None  # in `unit`: a value on the worse side of it has regressed
    former_labels: tuple[str, ...] = ()
    parameters: Parameters = {}  # what tells it from the others of its sweep
    sweep: str = ""  # the same for the results of a suite that differ only in `parameters`
    implementation: Implementation | None = None
    settings: dict[str, str] = {}  # what else the program said that it ran with
    method_revision: int = 0  # of the release that measured it: see `method_settings`
    device: str = ""  # what the program said that it ran on

    # A pinned build that was measured beside it. `value / reference_value * reference_scale` is
    # free of what the machine did, and comparable among results of one `reference_line`.
    reference_value: float | None = None
    reference_error: float | None = None  # the standard error of that ratio's log, from its pairs
    reference_scale: float = 1.0  # this pin's level over that of the line's first pin
    reference_line: str = ""  # names the first pin

    command: tuple[str, ...] = ()
    env: dict[str, str] = {}
    exit_code: int | None = None
    output: str = ""  # the end of what the last launch printed
    seconds: float = 0.0  # spent on measuring it
    host: str = ""  # only in a run that was measured on several
    shard: int = 0  # in a merged run, the index of the shard that it came from
    evidence: dict[str, str] = {}
    gpu: GpuState | None = None

    def __post_init__(self) -> None:
        if self.status == "ok" and (self.value is None or not math.isfinite(self.value)):
            raise ValueError(f"result {self.label!r} needs a finite value, not {self.value}")

    @property
    def key(self) -> Key:
        return self.suite, self.label

    @property
    def all_keys(self) -> list[Key]:
        """Its own, then those of its former labels."""
        return [(self.suite, label) for label in (self.label, *self.former_labels)]

    @property
    def benchmark_key(self) -> Key:
        return self.suite, self.benchmark or self.label

    @property
    def implied_settings(self) -> dict[str, str]:
        """How the release that measured it did so, without recording it. An import has none."""
        is_measured = self.seconds or self.is_observed
        return IMPLIED_BY_REVISION.get(self.method_revision, {}) if is_measured else {}

    @property
    def is_observed(self) -> bool:
        """Whether a counter or a trace gave it, and no clock of the host."""
        return COUNTED_BY in self.evidence or TRACED_BY in self.evidence

    @property
    def without_gpu(self) -> str | None:
        """If it is a host cost, the family of GPUs that the driver stood in for."""
        return self.evidence.get(WITHOUT_GPU)

    @property
    def names(self) -> tuple[str, ...]:
        return self.label, self.benchmark_key[1]

    @property
    def rates(self) -> list[Rate]:
        return rates_of(self.work, self.value, self.unit)

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in _ALWAYS_SHOWN} | to_builtins(
            self, enc_hook=str
        )
        fields |= rate_fields(self.rates)
        fields |= {"variant": self.implementation.name} if self.implementation else {}
        return {k: list(v) if isinstance(v, tuple) else v for k, v in fields.items()} | {
            "samples": list(self.samples)
        }


def result_of(benchmark: Benchmark, label: str | None = None, **outcome: Any) -> Result:
    """A result that carries what is known from its benchmark; `outcome` gives the other fields."""
    suite, name = benchmark.key
    label = name if label is None else masked_name(label)
    inherited: dict[str, Any] = {
        "benchmark": "" if label == name else name,
        "info": benchmark.info,
        "parameters": benchmark.parameters,
        "sweep": benchmark.sweep,
        "unit": benchmark.interpretation.unit or "",
        "lower_is_better": benchmark.interpretation.lower_is_better is not False,
        "threshold": benchmark.criteria.threshold,
        "former_labels": benchmark.criteria.former_labels,
        "command": benchmark.launch.command,
        "env": benchmark.launch.env,
        "evidence": benchmark.proof.evidence,
        "method_revision": METHOD_REVISION,
    }
    result = Result(suite=suite, label=label, **(inherited | outcome))
    launch = benchmark.launch
    secrets = launch.secrets + secrets_of_launch(launch.command, *launch.env.items())
    return masked(result, secrets) if secrets else result
