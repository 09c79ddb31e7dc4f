"""What a serving program tells of a case when it is ended."""

from msgspec import Struct, structs

from steadybench.model.method_settings import CLOCK, COLD_L2
from steadybench.model.notes.checking import Checking
from steadybench.model.notes.measuring import Measuring
from steadybench.model.rates import Work
from steadybench.model.result import Result
from steadybench.model.units import conversion

_OVER_BURST = 0.05


class Part(Struct, frozen=True):
    """A number, an array or a text in a result. docs/formats.md defines the fields."""

    name: str = ""
    shape: tuple[int, ...] = ()
    numbers: tuple[int | float, ...] = ()
    norm: float | None = None  # None unless it has numbers
    bits: int | None = None  # of its floats
    integers: str = ""
    hash: str = ""
    shown: str = ""
    record: bool = False  # its numbers are fields, to be compared one by one
    optional: bool = False  # it is compared only if both sides have it
    opaque: str = ""  # what it is, if it cannot be compared


class Results(Struct, frozen=True):
    first: tuple[Part, ...]  # of the first call after the set-up
    later: tuple[tuple[Part, ...], ...] = ()  # of calls after the timed ones


class CaseReport(Struct, frozen=True):
    spent: bool = False  # the process must not serve another case
    first: float | None = None  # the value of the process's first call
    results: Results | None = None
    # Of an implementation's first call on the set-up that it shares, if `results` has its own's.
    shared: tuple[Part, ...] | None = None
    rtol: float | None = None
    random: bool = False  # the call draws random numbers
    rounding: float = 0.0  # how far apart two sums of its input may come out
    preload: tuple[str, ...] = ()  # what later processes can load before their turn
    code: str = ""  # tells this version of the benchmark's own code from others
    settings: dict[str, str] = {}
    facts: dict[str, str] = {}  # versions, and the device
    work: Work | None = None
    device_time: float = 0.0  # nanoseconds, by the clock that did not give the values
    host_time: float = 0.0
    implementations: "dict[str, CaseReport]" = {}  # what is each one's own

    def of(self, implementation: str) -> "CaseReport":
        own, blank = self.implementations.get(implementation, CaseReport()), CaseReport()
        given = {k: v for k, v in structs.asdict(own).items() if v != getattr(blank, k)}
        return structs.replace(self, **given | {"implementations": {}})


def as_reported(result: Result, report: CaseReport | None, cold_share: float = 0.0) -> Result:
    """`cold_share` is how far the start of its long run was off the end."""
    if report is None:
        return result
    # The other clock's time is a median, and so stands only beside one.
    factor = 0.0 if result.is_observed or result.statistic else conversion("ns", result.unit) or 0.0
    result = structs.replace(
        result,
        settings=result.settings | report.settings,
        evidence=report.facts | result.evidence,
        device=report.facts.get("device", result.device),
        work=report.work,
        device_time=max(report.device_time, 0.0) * factor or None,
        host_time=max(report.host_time, 0.0) * factor or None,
    )
    return _within_peak(_with_burst(result, cold_share))


def _with_burst(result: Result, cold_share: float) -> Result:
    """Only by more than the host's part of the time, since a host changes its speed too."""
    value, lost = result.value or 0.0, -cold_share  # a share of the long run's time
    on_device = value if result.settings.get(CLOCK) == "device" else result.device_time or 0.0
    if not (result.lower_is_better and _OVER_BURST < lost < 1 and lost * value > value - on_device):
        return result
    return structs.replace(result, notes=(*result.notes, Measuring.BURST(share=lost / (1 - lost))))


def _within_peak(result: Result) -> Result:
    """A trace leaves out too much of a short kernel's time to be held to this."""
    is_cold = result.settings.get(COLD_L2) == "yes" and not result.is_observed
    for rate, _, share in result.rates if is_cold else ():
        if share and share > 1:
            reason = Checking.UNFAIR(reason=Checking.BEYOND_PEAK(rate=rate, peak=rate / share))
            return structs.replace(result, status="failed", value=None, reason=reason)
    return result
