import pytest
from builders import failed, result

from steadybench.model.benchmark import Info
from steadybench.report.comparison.layer_overheads import layer_overheads


def overheads(*results):
    return {
        case.case: {entry.layer: entry.overhead for entry in case.values}
        for case in layer_overheads(results)
    }


def test_upstreams_labels_name_their_layer_and_case():
    values = {"sycl": 30.0, "syclpreview": 25.0, "ur": 15.0, "l0": 10.0}
    results = [result(f"api_overhead_benchmark_{p} Submit", v) for p, v in values.items()]
    assert overheads(*results, result("api_overhead_benchmark_ur Alone", 1.0)) == {
        "Submit": {"SYCL": 2.0, "SYCL preview": 1.5, "UR": 0.5, "L0": None}
    }


def test_ur_is_set_against_the_api_that_its_adapter_uses():
    found = overheads(
        result("ur Submit", 12.0, evidence={"adapter": "opencl"}),
        result("cuda Submit", 3.0),
        result("opencl Submit", 0.008, "ms"),
    )
    assert found == {"Submit": {"UR": pytest.approx(0.5), "CUDA": None, "OpenCL": None}}


def test_layers_on_different_devices_have_no_overhead():
    found = overheads(
        result("ur Submit", 12.0, evidence={"device": "a CPU"}),
        result("opencl Submit", 8.0, evidence={"device": "a GPU"}),
    )
    assert found == {"Submit": {"UR": None, "OpenCL": None}}


def test_half_the_bandwidth_is_twice_the_cost():
    rate = {"unit": "GB/s", "lower_is_better": False}
    found = overheads(result("ur Triad", 50.0, **rate), result("cuda Triad", 100.0, **rate))
    assert found["Triad"]["UR"] == 1.0


def test_a_group_with_tags_is_a_case_unless_a_layer_occurs_twice():
    def tagged(label, layer, value):
        return result(label, value, info=Info(group="copy", tags=(layer,)))

    pair = [tagged("through SYCL", "SYCL", 3.0), tagged("native", "L0", 2.0)]
    assert overheads(*pair) == {"copy": {"SYCL": 0.5, "L0": None}}
    assert overheads(*pair, tagged("native, large", "L0", 9.0)) == {}


def test_failures_and_other_units_are_not_set_side_by_side():
    assert overheads(result("ur a", 1.0), failed("cuda a")) == {}
    assert overheads(result("ur a", 1.0), result("cuda a", 1.0, "instr")) == {}
