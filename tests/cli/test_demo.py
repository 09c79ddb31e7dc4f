"""The first run, on this machine's real runtime."""

import re

import pytest

from steadybench.demo.pipeline import InNumPy
from steadybench.probe.backends.bundled import CPU_RUNTIME, bundled
from steadybench.tasks.measure import demo


@pytest.mark.usefixtures("counting_calls")
def test_it_ends_with_a_verdict_its_cause_and_what_to_try(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "_BUDGET", 120.0)  # other tests share the cores
    outcome = cli("demo")
    assert outcome.code == 0, outcome.err
    assert re.search(r"^regressed .* pipeline$", outcome.out, re.MULTILINE)
    assert "copy_through_temporary" in outcome.out or "new call cuMemAlloc" in outcome.out
    assert "through NumPy" not in outcome.out or not bundled(CPU_RUNTIME)
    assert not (tmp_path / ".steadybench").exists()
    suggested = re.findall(r"  steadybench (\w+) ", outcome.out)
    assert suggested == ["time", "ab", "ab", "ab", "ab"]


def test_with_no_runtime_at_all_numpy_does_the_same(monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(demo, "_GPUS_FIRST", ("cuda",))
    assert demo.find_runtime(None) == demo.NUMPY

    arrays = InNumPy()
    for copy in arrays.copy, arrays.copy_through_temporary:
        copy()
        assert arrays.compute() == [*range(3, 67)]


def test_a_back_end_that_is_asked_for_must_be_there(cli, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    outcome = cli("demo", "--backend", "cuda")
    assert (outcome.code, outcome.out) == (2, "")
    assert "--backend cuda has no device" in outcome.err
