import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from builders import failed, result, run

from steadybench.model.benchmark import Info
from steadybench.store.folder import Store

SUBMIT = "api_overhead_benchmark_ur SubmitKernel in order"


@pytest.fixture
def save():
    def saved(name, age, *results):
        date = datetime.now(UTC) - timedelta(days=age)
        results = results or (result("age", age),)
        return Store(Path(".steadybench")).save(run(*results, name=name, date=date, id=""))

    return saved


def ages(file):
    runs = json.loads(Path(file).read_text())["benchmarkRuns"]
    return [run["results"][0]["value"] for run in runs]


def test_result_files_are_upstreams_and_can_be_read_in_place(cli, save):
    date = save("main", 0, result("copy", 2, samples=(1, 2, 3)), failed("fill")).date
    outcome = cli("export", "--output-dir", "out")
    file = Path(f"out/results/main_{date:%Y%m%d_%H%M%S}.json")
    assert outcome.out.split() == [str(file), "out/data.js"]
    assert "left out 1 failed or skipped result" in outcome.err
    [entry] = json.loads(json.loads(file.read_text()))["results"]
    assert [entry[key] for key in ("label", "value", "unit", "stddev")] == ["copy", 2, "μs", 1]
    shown = cli("show", "main", "--results-dir", "out", "--format", "json")
    assert shown.json["results"][0]["value"] == 2


def test_runs_of_one_second_each_get_a_file_however_often_they_are_exported(cli):
    for value in (1, 2):
        Store(Path(".steadybench")).save(run(result("copy", value), id=""))
    for _ in range(2):
        assert cli("export", "main", "--output-dir", "out").code == 0
    assert len(list(Path("out/results").iterdir())) == 2


def test_runs_move_to_the_archive_and_out_of_it_by_age(cli, save):
    for name, age in [("Baseline_A", age) for age in (29, 31, 91)] + [
        ("PR_1", a) for a in (6, 8, 22)
    ]:
        save(name, age)
    flags = ("--output-dir", "out", "--output-html", "remote")
    assert "leaves out 2 older runs" in cli("export", *flags).err
    assert (ages("out/data.json"), ages("out/data_archive.json")) == ([6, 29], [8, 31])
    cli("export", *flags, "--archive-baseline-after", 10**12, "--archive-pr-after", 30)
    assert (ages("out/data.json"), ages("out/data_archive.json")) == ([6, 8, 22, 29, 31, 91], [])


def test_the_script_assigns_upstreams_globals_with_metadata(cli, save):
    own = result("own", 1, info=Info(group="g", tags=("mine",)))
    save("main", 0, own, result(SUBMIT, 1, suite="Compute Benchmarks"))
    cli("export", "main", "--output-dir", "out")
    lines = [line.partition(" = ") for line in Path("out/data.js").read_text().splitlines()]
    data = {name: json.loads(value.removesuffix(";")) for name, _, value in lines}
    metadata = data["benchmarkMetadata"]
    assert (metadata["g"]["type"], metadata["g"]["tags"]) == ("group", ["mine"])
    assert metadata[SUBMIT]["explicit_group"] == "SubmitKernel in order using events"
    assert {"mine", "UR"} <= data["benchmarkTags"].keys()
    assert (data["defaultCompareNames"], data["flamegraphData"]) == (["main"], {"runs": {}})


def test_refusals(cli, save):
    assert "holds no runs" in cli("export", "--output-dir", "out").err
    save("main", 0)
    assert "did you mean 'main'" in cli("export", "mian", "--output-dir", "out").err
    assert "would count twice" in cli("export", "--output-dir", ".steadybench").err
    assert not Path("out").exists()
