"""Two measurements are never mixed up, and one is never lost under another label."""

import json
import sys
from pathlib import Path

import pytest
from layouts import HYPERFINE_2, NCCL, NCCL_JSON, nvbench_json, nvbench_state
from outputs import SYCL_HEADER, UPSTREAM, llama_test
from scripted import configure


@pytest.fixture
def store(cli):
    def imported(form, text, name="new", *flags):
        Path("out.txt").write_text(text if isinstance(text, str) else json.dumps(text))
        flags = (*flags, "--pattern", r"(\S+) (\S+)$") if form == "regex" else flags
        return cli("import", "out.txt", "--from", form, "--save", name, "--format", "json", *flags)

    return imported


@pytest.fixture
def judged(cli, store):
    """The rows of `new` by label, after a steady history of `base`."""

    def rows(form, base, new, base_form=None):
        for _ in range(5):
            assert store(base_form or form, base, "base", "--suite", "s").code == 0
        store(form, new, "new", "--suite", "s")
        outcome = cli("compare", "base", "new", "--format", "json")
        return {row["label"]: row for row in outcome.json["rows"]}

    return rows


def verdicts(rows):
    return {label: row["verdict"] for label, row in rows.items()}


def results(outcome, key="value"):
    return {result["label"]: result[key] for result in outcome.json["results"]}


def pp512(speed, **settings):
    return llama_test(512, 0, speed, **({"n_threads": 4, "n_ubatch": 512} | settings))


SERVER = """
import sys
print('[{"label": "a", "unit": "us", "lower_is_better": true}]', flush=True)
for line in sys.stdin:
    print(2000, flush=True)
"""


def test_the_config_means_the_same_to_every_format(cli):
    line = '{"label": "a", "value": 2000, "unit": "us", "lower_is_better": true}'
    commands = {
        "jsonl": ["echo", line],
        "serve": [sys.executable, "-c", SERVER],
        "github-action-benchmark": ["echo", line.replace("label", "name")],
        "google-benchmark": ["echo", '{"name": "a", "real_time": 2000, "time_unit": "us"}'],
    }
    keys = {"unit": "ms", "scale": 0.001, "lower_is_better": False}
    configure(*({"name": f, "format": f, "command": c} | keys for f, c in commands.items()))
    found = cli("run", "--iterations", 1, "--format", "json").json["results"]
    assert [(r["value"], r["unit"], r["lower_is_better"]) for r in found] == [(2, "ms", False)] * 4


def test_one_command_with_two_parameters_is_two_series(store):
    entries = [{"command": "sort", "mean": n, "parameters": {"n": str(n)}} for n in (1, 2)]
    outcome = store("hyperfine", {"results": entries})
    assert results(outcome) == {"sort n=1": 1, "sort n=2": 2}
    assert list(results(outcome, "parameters").values()) == [{"n": 1}, {"n": 2}]
    assert results(store("hyperfine", {"results": entries[:1]})) == {"sort n=1": 1}


@pytest.mark.parametrize(
    ("form", "base", "new", "setting"),
    [
        ("llama-bench", [pp512(100)], [pp512(50, n_ubatch=32)], "n_ubatch"),
        ("llama-bench", [pp512(100, backends="CUDA")], [pp512(50, backends="CPU")], "backends"),
        ("nccl-tests", NCCL, NCCL.replace("Rank  1", "Rank  7").replace("20.5", "90.5"), "ranks"),
    ],
    ids=["in the label", "beside it", "ranks"],
)
def test_another_setting_is_named_and_the_code_is_not_blamed(judged, form, base, new, setting):
    for row in judged(form, base, new).values():
        assert (row["verdict"], setting in " ".join(row["notes"])) == ("incomparable", True)


def test_a_series_goes_on_when_a_sweep_grows_around_it(judged):
    rows = judged("llama-bench", [pp512(100)], [pp512(75), pp512(150, n_threads=8)])
    assert verdicts(rows) == {
        "tiny.gguf pp512 n_threads=4": "regressed",
        "tiny.gguf pp512 n_threads=8": "new",
    }


def test_a_history_under_a_label_without_its_parameters_goes_on(judged):
    stored = {"label": "tiny.gguf pp512", "value": 100, "unit": "t/s"}
    rows = judged("llama-bench", stored, [pp512(75)], base_form="jsonl")
    assert verdicts(rows) == {"tiny.gguf pp512 n_threads=4": "regressed"}


@pytest.mark.parametrize(
    ("on_new_side", "expected"),
    [("1", ["regressed"]), ("0 1", ["new", "regressed"]), ("1 2", ["missing", "new", "new"])],
)
def test_ab_compares_two_settings_unless_the_partner_is_unclear(cli, on_new_side, expected):
    script = "echo model,fa,n_prompt,avg_ts; for fa in ${FA:-0}; do echo m,$fa,8,${SPEED:-10}; done"
    configure({"name": "llama", "format": "llama-bench", "command": ["sh", "-c", script]})
    flags = ("--new-env", f"FA={on_new_side}", "--new-env", "SPEED=5", "--max-pairs", 6)
    rows = cli("ab", *flags, "--format", "json").json["rows"]
    assert sorted(row["verdict"] for row in rows) == expected
    assert ("is 'm pp8 flash_attn=1'" in str(rows)) == (on_new_side == "1")


def pytest_file(**means):
    tests = (
        {"name": "t", "fullname": f"{f}.py::t", "stats": {"mean": m}} for f, m in means.items()
    )
    return {"benchmarks": list(tests)}


def sycl_file(*cases):
    return "".join(f"{SYCL_HEADER}t,PASS,{size},{time},{time},{time}\n" for size, time in cases)


@pytest.mark.parametrize(
    ("form", "alone", "beside", "labels"),
    [
        ("pytest-benchmark", pytest_file(a=1), pytest_file(a=2, b=9), ("a.py::t", "b.py::t")),
        (
            "sycl-bench",
            sycl_file((8, 1)),
            sycl_file((8, 2), (16, 9)),
            ("t problem-size=8", "t problem-size=16"),
        ),
    ],
    ids=["file", "size"],
)
@pytest.mark.parametrize("comes", [True, False])
def test_a_series_goes_on_when_a_namesake_comes_or_goes(judged, form, alone, beside, labels, comes):
    if comes:
        assert verdicts(judged(form, alone, beside)) == {labels[0]: "regressed", labels[1]: "new"}
    else:
        rows = judged(form, beside, alone)
        assert verdicts(rows) == {labels[0]: "improved", labels[1]: "missing"}


@pytest.mark.parametrize(
    ("form", "new", "label"),
    [
        ("pytest-benchmark", pytest_file(a=2), "a.py::t"),
        ("sycl-bench", sycl_file((8, 2)), "t problem-size=8"),
    ],
)
def test_a_history_under_the_printed_name_goes_on(judged, form, new, label):
    stored = {"label": "t", "value": 1, "unit": "s"}
    assert verdicts(judged(form, stored, new, base_form="jsonl")) == {label: "regressed"}


def test_a_collectives_history_goes_on_when_its_table_gains_a_name(judged):
    nameless = NCCL.partition("\n")[2]
    assert set(verdicts(judged("nccl-tests", nameless, NCCL)).values()) == {"unchanged"}


def test_nccls_json_of_more_gpus_is_another_set_up(judged):
    base, new = (NCCL_JSON | {"config": NCCL_JSON["config"] | {"ngpus": n}} for n in (2, 8))
    for row in judged("nccl-tests", base, new).values():
        assert (row["verdict"], "ranks" in " ".join(row["notes"])) == ("incomparable", True)


ON_DEVICE = {
    "llama-bench": lambda device, value: [pp512(value, gpu_info=device)],
    "nvbench": lambda device, value: nvbench_json(nvbench_state({}, value), device=device),
    "pytest-benchmark": lambda device, value: (
        pytest_file(a=value) | {"machine_info": {"cpu": {"brand_raw": device}}}
    ),
}


@pytest.mark.parametrize("form", ON_DEVICE)
def test_another_device_is_incomparable_and_both_are_named(judged, form):
    [row] = judged(form, ON_DEVICE[form]("Big GPU", 100), ON_DEVICE[form]("Small GPU", 50)).values()
    notes = " ".join(row["notes"])
    assert (row["verdict"], "Big GPU" in notes, "Small GPU" in notes) == (
        "incomparable",
        True,
        True,
    )


@pytest.mark.parametrize(
    ("new", "verdict", "change"),
    [("900 Mb/s", "regressed", pytest.approx(-0.25)), ("900 MB/s", "incomparable", None)],
)
def test_a_prefix_converts_but_bits_are_not_bytes(judged, new, verdict, change):
    [row] = judged("regex", "1.2 Gb/s", new).values()
    assert (row["verdict"], row["change"]) == (verdict, change)


@pytest.mark.parametrize(
    ("form", "text", "quote"),
    [
        ("regex", "time: -1 ms", "-1 ms"),
        ("regex", "time: 0 ms", "0 ms"),
        ("regex", "5 ms\n-1 ms\n5 ms", "-1 ms"),
        ("regex", "rate: -1 GB/s", "-1 GB/s"),
        ("go", "BenchmarkA 9 0 ns/op", "0 ns/op"),
        ("upstream", UPSTREAM | {"results": [{"label": "a", "value": 0, "unit": "ms"}]}, "0 ms"),
    ],
)
def test_a_value_that_cannot_be_is_a_failure(store, form, text, quote):
    outcome = store(form, text)
    [reason] = results(outcome, "reason").values()
    assert (outcome.code, reason) == (3, f"{quote} cannot have been measured")


@pytest.mark.parametrize("text", ["0 B", "0 GB/s", "-5 %"])
def test_a_count_may_be_zero_and_a_share_negative(store, text):
    assert results(store("regex", text)) == {"out": float(text.split()[0])}


def test_an_old_gromacs_log_is_read_by_its_headings(store):
    text = (
        "       Time:    3.000   1.500   200.0\n"
        "               (Mnbf/s)   (GFlops)   (ns/day)  (hour/ns)\n"
        "Performance:    500.000     30.000     48.000      0.500\n"
    )
    assert results(store("gromacs", text))["Performance"] == 48


def test_every_table_of_a_markdown_file_is_read(store):
    text = (
        "| model | test | t/s |\n| --- | --: | --: |\n| m | pp512 | 900.50 ± 2.00 |\n"
        "\nbuild: a1\n\n"
        "| model | fa | test | t/s |\n|---|---|---|---|\n| m | 1 | tg128 | 45.25 ± 1.00 |\n"
    )
    assert results(store("llama-bench", text)) == {"m pp512": 900.5, "m tg128 flash_attn=1": 45.25}


def test_a_repeated_test_gives_two_samples_of_one_result(store):
    text = "model_filename,n_prompt,n_gen,test_time,avg_ts\nm,8,0,10:00,10\nm,8,0,10:01,12\n"
    assert results(store("llama-bench", text), "samples") == {"m pp8": [10, 12]}


def test_hyperfine_2_is_read_and_a_later_version_is_named(store):
    assert results(store("hyperfine", HYPERFINE_2), "samples") == {"copy": [1, 1.25, 2.25]}
    outcome = store("hyperfine", HYPERFINE_2 | {"schema_version": 3})
    assert (outcome.code, "schema_version is '3'" in outcome.err) == (2, True)
