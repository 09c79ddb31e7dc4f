"""The line that says by which clock a report's times were taken."""

from builders import result

from steadybench.model.method_settings import CLOCK
from steadybench.model.result import TRACED_BY
from steadybench.report.comparison.clocks import clock_fact

TIMED = result("f", 50, settings={CLOCK: "host"})


def traced(unit):
    return result("f", 5, unit, settings={CLOCK: "host"}, evidence={TRACED_BY: "cupti"})


def test_a_traced_time_is_not_put_down_to_the_hosts_clock():
    assert clock_fact([traced("ns")]).startswith("the device's, from a trace")
    assert clock_fact([TIMED, traced("ns")]).startswith("the host's; for device_time, the device's")


def test_a_traced_count_has_no_clock():
    assert clock_fact([traced("launches")]) == ""
    assert clock_fact([TIMED, traced("launches")]) == "the host's"
