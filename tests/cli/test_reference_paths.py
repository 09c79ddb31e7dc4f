"""A reference survives shards, an interruption and an export."""

import json
from pathlib import Path

import pytest
from scripted import by_label, configure, shell

from steadybench.tasks.measure import run as run_task

SCRIPT = 'echo "time: $(( $(cat {build}) * $(cat speed) )) ns"'
VARIANTS = "[variant]\nhead.vars.build = 'head'\nv1.vars.build = 'v1'\nv2.vars.build = 'v2'"


@pytest.fixture
def measure(cli):
    configure(shell("a", SCRIPT), shell("b", SCRIPT), more=VARIANTS)
    for name, level in {"head": 100, "v1": 100, "v2": 80}.items():
        Path(name).write_text(str(level))

    def run(speed, *flags):
        Path("speed").write_text(str(speed))
        return cli("run", "--variant", "head", "--save", "nightly", "--format", "json", *flags)

    return run


@pytest.fixture
def night(cli, measure):
    def sharded(speeds, pins=("v1", "v1")):
        for index, (speed, pin) in enumerate(zip(speeds, pins, strict=True), 1):
            reference = ("--reference", pin) if pin else ()
            measure(speed, "--shard", f"{index}/2", "--machine", f"rig{index}", *reference)
        return cli("merge", "nightly", "--format", "json")

    return sharded


def test_each_shard_is_judged_by_its_own_reference_also_after_the_pin_moved(night):
    for _ in range(3):
        night((100, 200))
    rows = by_label(night((150, 200), ("v2", "v2")).json["rows"])
    assert [row["change"] for row in rows.values()] == pytest.approx([0, 0], abs=1e-9)
    assert (rows["a"]["machine_change"], rows["b"]["machine_change"]) == pytest.approx((0.5, 0))
    Path("head").write_text("150")
    rows = night((100, 100), ("v2", "v2")).json["rows"]
    assert [(row["verdict"], round(row["change"], 6)) for row in rows] == [("regressed", 0.5)] * 2


def test_shards_beside_different_references_are_not_merged(night):
    outcome = night((100, 100), ("v1", "v2"))
    assert (outcome.code, "different references: v1, v2" in outcome.err) == (2, True)


def test_a_shard_without_a_reference_does_not_take_it_from_the_others(night):
    assert night((100, 100), (None, "v1")).json["reference"]["name"] == "v1"


def test_a_resumed_run_keeps_its_reference_and_refuses_another(measure, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(run_task, "measured_again", interrupt)
        assert measure(100, "--reference", "v2").code == 130
    for flags in (("--reference", "v1"), ()):
        assert "another reference" in measure(200, "--resume", *flags).err
    results = measure(200, "--resume", "--reference", "v2").json["results"]
    assert [one["reference_value"] for one in results] == pytest.approx([8000, 8000])


def test_an_export_has_the_values_as_they_were_measured(cli, measure):
    measure(100, "--reference", "v2")
    assert cli("export", "--output-dir", "out").code == 0
    [file] = Path("out").glob("results/*.json")
    assert [one["value"] for one in json.loads(json.loads(file.read_text()))["results"]] == [
        1e4
    ] * 2
