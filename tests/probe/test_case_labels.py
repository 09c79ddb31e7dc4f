from steadybench.probe import cases


def test_no_case_hides_another_of_the_same_label():
    on_devices = [case.label for module in cases._ON_DEVICES for case in module.cases()]
    assert list(cases.cases_of("cuda")) == [f"cuda {label}" for label in on_devices]
    assert "SubmitKernel in order not using events" in on_devices
    assert len(cases.cases_of("host")) == len(list(cases.allocator.cases()))
