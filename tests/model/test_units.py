import pytest

from steadybench.model.units import conversion, format_value, lower_is_better


@pytest.mark.parametrize(
    ("source", "target", "factor"),
    [
        ("ms", "us", 1000),
        ("\N{MICRO SIGN}s", "μs", 1),
        ("Seconds", "MS", 1000),
        ("MB/s", "GB/s", 0.001),
        ("GiB/s", "MiB/sec", 1024),
        ("million keys/second", "M keys/sec", 1),
        ("t/s", "tokens/s", 1),
        ("ns/op", "us/op", 0.001),
        ("instr", "instructions", 1),
        ("Gb/s", "Mb/s", 1000),
        ("Gbps", "Mbit/s", 1000),
        ("TFLOPS", "GFLOP/s", 1000),
        ("Melem/s", "Kelem/s", 1000),
        ("Megabytes", "KiB", 1e6 / 1024),
        ("GHz", "MHz", 1000),
        ("mJ", "J", 0.001),
        ("kreq/s", "req/min", 60_000),
    ],
)
def test_conversions(source, target, factor):
    assert conversion(source, target) == pytest.approx(factor)
    assert conversion(target, source) == pytest.approx(1 / factor)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("us", "cycles"),
        ("Mb/s", "MB/s"),
        ("mB", "MB"),
        ("GB", "GB/s"),
        ("", "s"),
        ("ns/day", "hour/ns"),
    ],
)
def test_units_that_do_not_convert(source, target):
    assert conversion(source, target) is None


@pytest.mark.parametrize(
    ("units", "direction"),
    [
        (["μs", "ms/token", "MiB", "B/op", "instr", "cycles", "hour/ns"], True),
        (["GB/s", "bw GB/s", "t/s", "M keys/sec", "GFLOPS", "MHz", "fps", "ns/day"], False),
        (["", "%", "count", "MMS/CTT", "B/cycle", "s/s"], None),
    ],
)
def test_directions(units, direction):
    assert {unit: lower_is_better(unit) for unit in units} == dict.fromkeys(units, direction)


def test_values_have_four_digits_and_no_separators():
    assert [format_value(v, "s") for v in (1.23456, 123456.7)] == ["1.235 s", "123457 s"]
