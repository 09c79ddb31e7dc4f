import csv
import re
from pathlib import Path

import pytest
from scripted_suites import script

from steadybench.model.errors import InputError
from steadybench.model.plan import Request, Variant
from steadybench.model.progress import Progress
from steadybench.plan.planning import plans_for
from steadybench.suites.config import Config
from steadybench.suites.perf_tests import features_of, perf_cases
from steadybench.suites.targets import adapter_claimed_by, target_of
from steadybench.suites.upstream import (
    COMPUTE,
    CORE,
    PRESETS,
    SUITES,
    description_of,
    descriptions,
    suite_named,
)

PVC, BMG, OTHER = "intel_gpu_pvc", "intel_gpu_bmg_g21", "nvidia_gpu_sm_90"


def listed(suite, adapter="level_zero", architecture=OTHER, **request):
    request = Request(suites=(suite,), listing=True, **request)
    variant = Variant(adapter=adapter, workdir=Path("/w"))
    [plan] = plans_for(Config(architecture=architecture), request, [variant], Progress())
    return plan.benchmarks


@pytest.fixture(scope="module")
def reference(shared):
    with (shared / "reference/compute-cases.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("architecture", [PVC, BMG, OTHER])
@pytest.mark.parametrize("adapter", ["level_zero", "level_zero_v2", "opencl", "cuda", "native_cpu"])
def test_compute_cases_equal_upstreams(reference, adapter, architecture):
    excluded = {PVC: ("bmg", "not-pvc"), BMG: ("not-bmg",), OTHER: ("bmg",)}[architecture]
    expected = {
        row["label"]: (
            f"/w/compute-benchmarks-build/bin/{row['binary']} --test={row['test']} "
            f"--csv --noHeaders {row['arguments']}",
            row["explicit_group"],
            row["measured_unit"],
        )
        for row in reference
        if adapter.replace("native_cpu", "opencl") in row["adapters"].split(",")
        and row["devices"] not in excluded
    }
    script("llvm/lib/x86_64/libLLVMOffload.so", "")
    found = listed(COMPUTE, adapter, architecture, places={"--offload-prefix": Path("llvm")})
    assert {
        b.name: (" ".join(b.launch.command), b.info.group, b.interpretation.unit) for b in found
    } == expected


def test_descriptions_equal_upstreams(reference):
    described = descriptions()
    assert {
        label: (",".join(info.tags), info.display_name, bool(info.unstable))
        for (suite, label), info in described.items()
        if suite == COMPUTE
    } == {r["label"]: (r["tags"], r["display_name"], r["unstable"] == "true") for r in reference}
    core = {label for suite, label in described if suite == CORE}
    assert core == {row["label"] for row in reference if row["core"] == "true"}


@pytest.mark.parametrize(
    ("suite", "adapter", "architecture", "count"),
    [
        (COMPUTE, "level_zero", PVC, 538),
        (COMPUTE, "level_zero_v2", BMG, 578),
        (COMPUTE, "cuda", OTHER, 406),
        (CORE, "level_zero", BMG, 16),
        ("Velocity Bench", "level_zero", BMG, 9),
        ("Velocity Bench", "cuda", OTHER, 5),
        ("SYCL-Bench", "hip", OTHER, 17),
        ("BenchDNN", "level_zero", BMG, 11),
        ("Gromacs Bench", "level_zero", BMG, 4),
        ("llama.cpp bench", "opencl", BMG, 1),
    ],
)
def test_how_many_cases_run(suite, adapter, architecture, count):
    assert len(listed(suite, adapter, architecture)) == count


@pytest.mark.parametrize("suite", [COMPUTE, "BenchDNN", "llama.cpp bench"])
def test_hip_has_none_of(suite):
    with pytest.raises(InputError, match="no case is left for adapter hip"):
        listed(suite, "hip")


def test_presets_name_real_suites():
    assert {suite for suites in PRESETS.values() for suite in suites} == set(SUITES)


def test_bandwidths_are_not_times_and_renamed_cases_keep_their_history():
    by_name = {benchmark.name: benchmark for benchmark in listed(COMPUTE)}
    assert by_name["miscellaneous_benchmark_sycl VectorSum"].interpretation.unit == "GB/s"
    graph = "graph_api_benchmark_sycl SubmitGraph numKernels:4 ioq 0 {} 1"
    renamed = by_name[graph.format("MeasureCompletionTime")]
    assert renamed.criteria.former_labels == (graph.format("measureCompletion"),)
    copy = "api_overhead_benchmark_sycl ExecImmCopy in order from Device to Host, size 1024"
    assert by_name[copy].criteria.former_labels == ()


def test_gromacs_graphs_differ_by_a_variable():
    graphs, eager = listed("Gromacs Bench")[:2]
    assert (graphs.name, eager.name) == ("gromacs-0006-pme-graphs", "gromacs-0006-pme-eager")
    assert graphs.launch.command == eager.launch.command
    assert graphs.launch.env.items() - eager.launch.env.items() == {("GMX_CUDA_GRAPH", "1")}


def perf(text):
    script("tests/Graph/replay.cpp", text)
    features = features_of("level_zero_v2", BMG)
    return perf_cases(Path("tests"), features, "clang++")


def test_performance_tests_come_from_run_lines():
    plain, variant, compiled = perf("""
        // RUN: %{build} -O3 -o %t.out
        // RUN: %if hip %{ env CPU=%{amd_arch} %} %{run} %t.out --dir=%/t.dir
        // RUN: env MODE=2 %{run} %t2.out \\
        // RUN:   --variant="a b"
        // RUN: python3 %S/../perf_compile.py --name "core, full" -- %{build} -o %t.out
        // PERF-DESCRIPTION: Replays.""")
    folder = "{path}/Graph/replay"
    assert plain.benchmark.launch.command == (f"{folder}/t.out", f"--dir={folder}/t.dir")
    assert plain.benchmark.interpretation.label == "sycl_perf Graph/replay {label}"
    assert (plain.benchmark.info.group, plain.benchmark.launch.env) == ("Graph/replay", {})
    assert variant.benchmark.name == "sycl_perf Graph/replay a b"
    assert variant.benchmark.launch.env == {"MODE": "2"}
    assert compiled.benchmark.name == "sycl_compile core, full"
    assert " ".join(compiled.benchmark.launch.command[4:]) == (
        f"--warmup 0 --reps 1 -- clang++ -fsycl tests/Graph/replay.cpp -o {folder}/t.out"
    )
    assert [case.benchmark.proof.error for case in (plain, variant, compiled)] == [None] * 3


@pytest.mark.parametrize(
    ("line", "runs"),
    [
        ("REQUIRES: gpu, level_zero && !hip", True),
        ("REQUIRES: linux, cuda", False),
        ("REQUIRES: (cuda || arch-intel_gpu_bmg_g21) && gpu", True),
        ("UNSUPPORTED: windows, gpu-intel-bmg", False),
        ("UNSUPPORTED-TRACKER: gpu", True),
    ],
)
def test_performance_tests_conditions(line, runs):
    [case] = perf(f"// {line}\n// RUN: %{{run}} %t.out")
    assert case.applies("level_zero_v2", BMG, offload=False) is runs


def test_performance_tests_in_their_newer_form():
    [compiled] = perf("""
        // RUN: echo about %{run}
        // RUN: python3 %S/../perf_compile.py --benchmark-name "a, b" -- %{build} --name=x
        // BENCHMARK-DESCRIPTION: Compiles.""")
    [ran] = perf("""// RUN: %{run} %t.out
        perf::Benchmark B(argc, argv, "Title",
                          "Runs " "often.", perf::Unit::us);""")
    assert compiled.benchmark.name == "sycl_compile a, b"
    assert [c.benchmark.info.description for c in (compiled, ran)] == ["Compiles.", "Runs often."]


@pytest.mark.parametrize(
    ("chip", "family"),
    [
        ("acm_g10", "dg2"),
        ("adl_p", "gen12"),
        ("icllp", "gen11"),
        ("pvc_vg", "pvc-vg"),
        ("pvc", "pvc"),
    ],
)
def test_a_gpus_family_is_the_test_runners(chip, family):
    features = features_of("level_zero", f"intel_gpu_{chip}")
    assert {name for name in features if name.startswith("gpu-intel-")} == {f"gpu-intel-{family}"}


@pytest.mark.parametrize(
    ("suite", "label", "tags"),
    [
        (COMPUTE, "graph_api_benchmark_l0 SubmitGraph ioq 0 measureCompletion 1", {"L0", "graph"}),
        (COMPUTE, "api_overhead_benchmark_sycl ExecImmediateCopyQueue in order", {"SYCL"}),
        (COMPUTE, "gone_benchmark_syclpreview Gone", {"SYCL"}),
        ("llama.cpp bench", "llama.cpp Text Generation Batched 256", {"SYCL", "inference"}),
        ("BenchDNN", "onednn-sum-f16-1-eager", {"SYCL"}),
        ("Gromacs Bench", "gromacs-0006-rf-eager", {"SYCL"}),
    ],
)
def test_labels_that_the_catalogue_no_longer_has_get_tags(suite, label, tags):
    found = set(description_of(suite, label).tags)
    assert (tags <= found, len(found & {"SYCL", "UR", "L0"})) == (True, 1)
    assert description_of("mine", label).tags == ()


def test_a_compute_cases_command_and_description():
    name = "api_overhead_benchmark_ur SubmitKernel in order not using events"
    [case] = listed(COMPUTE, filter=f"{name}$")
    program = "/w/compute-benchmarks-build/bin/api_overhead_benchmark_ur"
    assert case.launch.command[:4] == (program, "--test=SubmitKernel", "--csv", "--noHeaders")
    assert {"--Ioq=1", "--UseEvents=0", "--profilerType=timer"} <= set(case.launch.command)
    assert description_of(CORE, name).tags == case.info.tags
    assert (case.interpretation.unit, "UR" in case.info.tags) == ("μs", True)


def test_what_only_lit_could_run_is_not_guessed():
    assert "needs lit for '%{l0_leak_check}'" in (
        perf("// RUN: %{l0_leak_check} %{run} %t.out")[0].benchmark.proof.error
    )
    with pytest.raises(InputError, match=r"replay\.cpp: cannot read the condition 'a b'"):
        perf("// REQUIRES: a b")


@pytest.mark.parametrize(
    ("text", "selector", "v2", "adapter", "suffix"),
    [
        ("level_zero:*", "level_zero:gpu", "0", "level_zero", "L0"),
        ("level_zero_v2:gpu", "level_zero:gpu", "1", "level_zero_v2", "L0v2"),
        ("level_zero:1", "level_zero:1", "0", "level_zero", "L0"),
        ("level_zero_v2:0,2", "level_zero:0,2", "1", "level_zero_v2", "L0v2"),
        ("OpenCL:cpu", "opencl:cpu", None, "opencl", "OCL"),
        ("cuda:gpu", "cuda:gpu", None, "cuda", "cuda"),
    ],
)
def test_targets(text, selector, v2, adapter, suffix):
    target = target_of(text)
    assert target.env["ONEAPI_DEVICE_SELECTOR"] == selector
    assert target.env.get("SYCL_UR_USE_LEVEL_ZERO_V2") == v2
    assert (target.adapter, target.suffix) == (adapter, suffix)


@pytest.mark.parametrize(
    ("name", "adapter"),
    [
        ("Baseline_BMG_L0v2", "level_zero_v2"),
        ("Baseline_PVC_L0", "level_zero"),
        ("l0v2-trial", "level_zero_v2"),
        ("fix_L0v2_PVC_OCL", "opencl"),
        ("L0_leak_fix", None),
        ("", None),
    ],
)
def test_what_a_name_claims(name, adapter):
    assert adapter_claimed_by(name) == adapter


def test_the_manuals_pins_are_of_the_catalogues_suites():
    page = (Path(__file__).parents[2] / "docs/intel-suites.md").read_text()
    repositories = dict(re.findall(r"^\| `([^`]+)` \| <(\S+)> \|", page, re.MULTILINE))
    unpinned = {CORE, "UMF", "PyTorch Benchmarks", "SYCL Performance Tests"}
    assert repositories == {name: suite_named(name).url for name in SUITES.keys() - unpinned}

    [patched] = [b for b in listed("SYCL-Bench") if b.launch.command[0].endswith("/reduction")]
    assert f"`{patched.name}`" in page
    assert f"size of {patched.launch.command[-1].removeprefix('--size=')} " in page
