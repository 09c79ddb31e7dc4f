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
                label = result.label.partition(" problem-size=")[0].rpartition(".py::")[2]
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


L, H = True, False
CONVERSION = "copy_type_conversion_sweep Device=0 In=I8 Out="
A100, CUTLASS = "device=NVIDIA A100-SXM4-40GB", "cutlass_simt_sgemm_128x128_8x2_nn_align1"
APPEND = "BenchmarkAppendMsgitem-4 pkg=github.com/gofiber/fiber/v3/middleware"
PUBLIC = {
    "nvbench.json": {
        "simple Device=0": (0.00100347, "s", L),
        f"{CONVERSION}I16": (0.000654376, "s", L),
        f"{CONVERSION}I16 [bandwidth]": (307.662, "GB/s", H),
        f"{CONVERSION}I8": "skipped",
    },
    "nccl-tests.txt": {
        "out-of-place size=32 type=float": (89, "us", L),
        "in-place size=8589934592 type=float [busbw]": (226.16, "GB/s", H),
    },
    "nvbandwidth.json": {
        "host_to_device_memcpy_ce row=0 column=0": (56.3829, "GB/s", H),
        "host_device_latency_sm row=0 column=0": (574.737, "ns", L),
        "device_to_device_memcpy_read_ce": "skipped",
    },
    "babelstream.txt": {"Copy": (433182.244, "MB/s", H), "Triad": (436491.299, "MB/s", H)},
    "clpeak.txt": {
        f"Global memory bandwidth float {A100}": (1292.96, "GB/s", H),
        f"Kernel launch latency {A100}": (5.76, "us", L),
    },
    "cutlass-profiler.csv": {
        CUTLASS: (481.022, "ms", L),
        f"{CUTLASS} [GFLOPs]": (18287.4, "GFLOPs", H),
    },
    "catch2.xml": {
        "Scenario: Short scenario/Given: a cache/When: it is warm/Then: lookups are fast/lookup": (
            *(4.81869, "ns", L),
        ),
        "Plain/Fibonacci 9": (20.312, "ns", L),
    },
    "criterion.txt": {
        "execution/naive/select_1_column/10": (7.7152, "\N{MICRO SIGN}s", L),
        "execution/naive/select_1_column/10 [throughput]": (1.2961, "Melem/s", H),
    },
    "bencher.json": {"tests::benchmark_a": (3247, "ns", L)},
    "go.txt": {f"{APPEND}/cache": (55.76, "ns/op", L), f"{APPEND}/csrf": (0.3733, "ns/op", L)},
    "github-action-benchmark.json": {
        "My Custom Bigger Is Better Benchmark - Throughput": (70, "req/s", H)
    },
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_output_is_recognised_and_read(shared, cli, name):
    file, form, flags = shared / "samples" / "public" / name, name.partition(".")[0], ""
    if form == "cutlass-profiler":
        form = "csv"
        flags = "--label-column Operation --value-column Runtime --value-column GFLOPs --unit ms"
    assert f"looks like {form}." in cli("import", file).err
    outcome = cli("import", file, "--from", form, "--save", "n", "--format", "json", *flags.split())
    found = {
        r["label"]: r["status"]
        if r["value"] is None
        else (pytest.approx(r["value"], rel=5e-6), r["unit"], r["lower_is_better"])
        for r in outcome.json["results"]
    }
    assert (outcome.code, {label: found[label] for label in PUBLIC[name]}) == (0, PUBLIC[name])
