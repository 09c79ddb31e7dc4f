"""What `calibrate` finds, under the names that its JSON has."""

from msgspec import Struct


class Resolution(Struct, frozen=True, kw_only=True):
    """One benchmark. Its noise is None with under two pairs, or with values of zero or less."""

    suite: str
    label: str
    method: str
    pairs: int
    tries: int
    false_alarms: int
    noise: float | None  # the standard deviation of one pair's ratio, wild pairs aside
    resolution: float | None  # the smallest change that `max_pairs` pairs find 4 times in 5


class Failure(Struct, frozen=True):
    suite: str
    label: str
    reason: str | None


class Calibration(Struct, frozen=True, kw_only=True):
    tries: int
    tries_with_alarm: int
    verdicts: int
    false_alarms: int  # verdicts that were `regressed` or `improved`
    false_alarm_rate: float | None
    max_pairs: int
    benchmarks: tuple[Resolution, ...]
    failures: tuple[Failure, ...]
