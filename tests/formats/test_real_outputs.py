"""The readers on what real programs printed."""

import csv
import json
import tarfile
from collections import Counter

import pytest
from outputs import benchmark

from steadybench.formats import readers, upstream, upstream_export
from steadybench.model.errors import FormatError

FORMATS = {"umf": "google-benchmark", "velocity-bench": "regex"}
HASHTABLE = r"(\S+) (million keys/second)"
# A word of each sample's own complaint, where the program made one.
CAUSES = {
    "assertion_error_pocl": "CL_INVALID_VALUE",
    "bad_selector_sycl": "level_zero_v2:gpu",
    "cpucounter_unavailable": "Error opening leader",
    "missing_argument": "UseEvents",
    "missing_kernel": "eat_time.spv",
    "no_device_sycl": "No device",
    "ur_adapter_absent": "No adapters",
    "v19_error_skip_csv": "device lost",
    "gpu_requested": "without GPU support",
    "terminated": "TERM signal",
    "ignored_failure": "status 3",
    "second_model_missing_csv": "absent.gguf",
    "with_failures": "assert 3 == 4",
    "verification_fail": "FAIL",
    "pool_first_csv": "Not enough CPUs",
    "hashtable_no_device": "No device",
}


def launch(folder, row):
    """A sample's results as a launch would give them, and the complaint about the whole."""
    files = {name.rpartition(".")[2]: folder / name for name in row["files"].split()}
    texts = {kind: readers.text_of(file) for kind, file in files.items()}
    text = next(texts[kind] for kind in ("json", "csv", "log", "stdout") if kind in texts)
    log = texts["stdout"] + texts.get("stderr", "")
    form = FORMATS.get(row["suite"], row["suite"])
    bench = benchmark(form, name="hashtable", pattern=HASHTABLE)
    if row["exit_code"] not in {"0", "unknown"}:
        return readers.salvage(bench, text, "out", log), f"exit: {readers.failure_in(bench, log)}"
    try:
        return readers.read_output(bench, text, "out", log), ""
    except FormatError as error:
        return [], str(error)


def test_every_sample_reads_to_its_values_or_its_failure(shared):
    with (shared / "samples" / "index.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    rows = [row for row in rows if row["suite"] != "sycl-runtime"]  # these measure nothing
    assert len(rows) > 100
    for row in rows:
        name, expected = row["files"].partition(".")[0], json.loads(row["expected"])
        results, complaint = launch(shared / "samples" / row["suite"], row)
        measured = [r for r in results if r.status == "ok" and r.label != "Core time"]
        repeated = FORMATS.get(row["suite"], row["suite"]) == "google-benchmark"
        found = [(r, value) for r in measured for value in (r.samples if repeated else [r.value])]
        assert [(v, r.unit) for r, v in found] == [(e["value"], e["unit"]) for e in expected], name
        if row["suite"] != "llama-bench":  # whose CSV and JSON have no labels
            for (result, _), entry in zip(found, expected, strict=True):
                label = result.label.partition(" problem-size=")[0]
                assert label == entry["label"].removesuffix("_median"), name
        reasons = complaint + " ".join(result.reason or "" for result in results)
        assert bool(reasons.strip()) == (row["outcome"] != "ok"), name
        assert CAUSES.get(name, "") in reasons, name


@pytest.mark.parametrize(("name", "seconds"), [("water_pme", 0.812), ("water_rf_verbose", 0.984)])
@pytest.mark.parametrize("stream", ["log", "stderr"])
def test_gromacs_gives_upstreams_core_time(shared, name, seconds, stream):
    text = readers.text_of(shared / "samples" / "gromacs" / f"{name}.{stream}")
    [result] = readers.read_output(benchmark("gromacs", metric="Core time"), text, "out")
    assert (result.value, result.unit) == (seconds, "s")


@pytest.fixture(scope="module")
def history(shared):
    """The bytes of each of upstream's real result files."""
    with tarfile.open(shared / "history" / "upstream-results.tar.xz") as archive:
        return [archive.extractfile(member).read() for member in archive if member.isfile()]


def test_real_runs_keep_every_label_and_value_when_exported(history):
    def essence(data):
        run = json.loads(json.loads(data))
        kept = [
            (r["label"], r["value"], r["command"], r["env"], r["stddev"]) for r in run["results"]
        ]
        return kept, [run[key] for key in ("name", "date", "hostname", "git_hash")]

    assert len(history) > 300
    for data in history:
        assert essence(upstream_export.result_file(upstream.decode(data, "file"))) == essence(data)


def test_readers_give_the_values_that_upstream_took_from_the_same_output(history):
    """Until July 2025 its files kept what each program printed on a GPU."""
    how = {
        "Compute Benchmarks": benchmark("compute-benchmarks"),
        "BenchDNN": benchmark("benchdnn"),
        "Gromacs Bench": benchmark("gromacs", metric="Core time"),
        "llama.cpp bench": benchmark("llama-bench"),
    }
    checked = Counter()
    for data in history[::4]:
        for entry in json.loads(json.loads(data))["results"]:
            if entry.get("stdout") and entry["suite"] in how:
                results = readers.read_output(how[entry["suite"]], entry["stdout"], "out")
                assert pytest.approx(entry["value"]) in [r.value for r in results], entry["label"]
                checked[entry["suite"]] += 1
    assert checked.keys() == how.keys()
