from pathlib import Path

import pytest
from scripted import by_label, configure, pids_in, reading, serving, shell, write_values

from steadybench.machine.gpu import GpuWatch
from steadybench.model.hardware import GpuState
from steadybench.plan.providers import builtin


@pytest.fixture
def measured(cli):
    def run(*flags):
        outcome = cli("run", "--no-save", "--format", "json", *flags)
        return outcome.code, by_label(outcome.json["results"])

    return run


@pytest.mark.parametrize(
    ("values", "samples", "value", "settled"),
    [
        ([10, 10.1, 9.9, 50], 3, 10, True),
        ([30, 10], 5, 10, True),
        ([10, 20] * 8, 15, 10, False),
        ([1e308, 1.7e308] * 8, 15, 1e308, False),
    ],
)
def test_it_launches_until_settled_and_keeps_every_sample(
    measured, values, samples, value, settled
):
    write_values("values", *values)
    configure(reading("a", "values"))
    code, results = measured()
    assert (code, results["a"]["value"], results["a"].get("settled", True)) == (0, value, settled)
    assert results["a"]["samples"] == (values + values[-1:] * 15)[:samples]


def test_a_count_of_zero_is_settled(measured):
    configure(shell("a", "echo time: 0 faults"))
    code, results = measured()
    assert (code, results["a"]["samples"], results["a"].get("settled", True)) == (0, [0] * 3, True)


def test_iterations_is_the_least_number_of_launches(measured):
    configure(shell("a", "echo time: 5 ms"))
    assert [len(measured("--iterations", n)[1]["a"]["samples"]) for n in (1, 7)] == [1, 7]


def test_launches_in_other_units_are_converted_or_fail(measured):
    once = "if [ -e {0} ]; then echo time: {1}; else touch {0}; echo time: 1000 us; fi"
    configure(shell("a", once.format("a", "1 ms")), shell("b", once.format("b", "9 cycles")))
    code, results = measured()
    assert (code, results["a"]["samples"], results["a"]["unit"]) == (3, [1000] * 3, "us")
    assert "unit changed" in results["b"]["reason"]


def test_one_crash_among_good_launches_fails_every_label(measured):
    lines = "".join(f"""echo '{{"label": "{name}", "value": 1, "unit": "s"}}'; """ for name in "xy")
    script = f"[ -e once ] && exit 9; touch once; {lines}"
    configure({"name": "both", "command": ["sh", "-c", script], "format": "jsonl"})
    code, results = measured()
    assert code == 3
    assert {k: (r["status"], r["exit_code"]) for k, r in results.items()} == dict.fromkeys(
        "xy", ("failed", 9)
    )


@pytest.mark.parametrize("number", ["1,234.5", "12,5"])
def test_a_number_in_another_locale_is_never_guessed(measured, number):
    configure(shell("a", f"echo time: {number} ms"))
    code, results = measured()
    assert (code, results["a"]["value"]) == (3, None)
    assert number in results["a"]["reason"]


def test_a_timing_on_standard_error_is_found(measured):
    configure(shell("a", "echo working; echo time: 5 ms >&2"))
    assert measured()[1]["a"]["value"] == 5


def test_an_old_output_file_never_passes_for_a_new_one(measured):
    Path("out.txt").write_text("time: 1 ms")
    configure(
        shell("stale", "true", output="out.txt"),
        shell("fresh", "echo time: 2 ms >> new.txt", output="new.txt"),
    )
    _, results = measured()
    assert results["stale"]["reason"] == "it did not write out.txt"
    assert results["fresh"]["samples"] == [2, 2, 2]


def test_wall_time_is_the_commands_own_duration(measured):
    configure({"name": "nap", "command": "sleep 0.05", "unit": "ms"})
    assert measured("--iterations", 1)[1]["nap"]["value"] >= 50


def test_a_label_that_two_benchmarks_print_fails_the_second(measured):
    line = """{"label": "copy", "value": %d, "unit": "s"}"""
    configure(
        *(
            {"name": f"n{n}", "suite": "s", "command": ["echo", line % n], "format": "jsonl"}
            for n in (1, 9)
        )
    )
    code, results = measured()
    assert (code, results["copy"]["value"], results["copy (from n9)"]["status"]) == (3, 1, "failed")


def test_a_dead_device_stops_the_run_and_all_that_is_left_has_failed(cli):
    uses_device = "echo $$ >> launches; [ ! -e dead ] && echo time: 1 ms"
    configure(
        shell("first", uses_device),
        shell("killer", "touch dead; exit 1"),
        *(shell(f"n{n}", uses_device) for n in range(20)),
    )
    outcome = cli("run", "--format", "json")
    results = by_label(outcome.json["results"])
    assert (outcome.code, len(results), results["first"]["status"]) == (3, 22, "ok")
    assert "device unhealthy" in outcome.err
    assert results["n19"]["reason"].startswith("not measured: device unhealthy")
    assert len(pids_in("launches")) == 3 + 2 + 1


def test_many_bad_benchmarks_on_a_healthy_device_do_not_stop_the_run(measured):
    good = "echo time: 1 ms"
    configure(
        shell("first", good), *(shell(f"n{n}", "exit 1") for n in range(7)), shell("last", good)
    )
    assert measured()[1]["last"]["value"] == 1


def test_exit_on_failure_stops_at_the_first(measured):
    configure(shell("bad", "exit 1"), shell("next", "touch ran; echo time: 1 ms"))
    code, results = measured("--exit-on-failure")
    assert (code, results["next"]["status"], Path("ran").exists()) == (3, "failed", False)


@pytest.mark.parametrize(
    ("throttled_reads", "samples", "marked"), [(2, [10] * 3, False), (99, [10] * 3, True)]
)
def test_a_throttled_launch_is_taken_again_or_marked(
    measured, monkeypatch, throttled_reads, samples, marked
):
    states = iter([GpuState(throttle_reasons=("thermal",))] * throttled_reads)
    monkeypatch.setattr(GpuWatch, "read", lambda *_: next(states, GpuState(clock_mhz=1000)))
    write_values("values", 99, 10)
    configure(reading("a", "values"))
    result = measured()[1]["a"]
    assert (result["samples"], "throttle_reasons" in result["gpu"]) == (samples, marked)


def test_a_serving_programs_cases_each_have_their_own_outcome(measured):
    cases = {
        "plain": 5,
        "crash": "crash",
        "object": {"value": 7, "mean": 8},
        "hang": "hang",
        "error": {"error": "no device"},
        "skip": {"skip": "no fp64"},
        "nan": "nan",
        "comma": "12,5",
        "last": 1,
    }
    configure(serving("s", cases, timeout=3))
    code, results = measured()
    assert code == 3
    assert {k: r["samples"] for k, r in results.items() if r["status"] == "ok"} == {
        "plain": [5] * 3,
        "object": [7] * 3,
        "last": [1] * 3,
    }
    assert results["object"]["mean"] == 8
    assert (results["skip"]["status"], results["skip"]["reason"]) == ("skipped", "no fp64")
    said = {
        "crash": "SIGABRT",
        "hang": "timeout after 3 s",
        "error": "no device",
        "nan": "nan",
        "comma": "12,5",
    }
    for label, words in said.items():
        assert results[label]["status"] == "failed"
        assert words in results[label]["reason"]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo no driver; exit 4", "exit status 4 before printing its list of cases"),
        ("echo '[]'; cat", "list of cases is empty"),
        ("""echo '[{"name": "a"}]'; cat""", "a case needs a `label`"),
        ("""echo '[{"label": "a"}, {"label": "a"}]'; cat""", "two of its cases are labelled 'a'"),
        (
            """echo '[{"label": "a"}]'; while read x; do printf '1\\n2\\n'; done""",
            "an answer to no request",
        ),
    ],
)
def test_a_program_that_breaks_the_protocol_fails_with_the_cause(measured, script, words):
    configure({"name": "s", "command": ["sh", "-c", script], "format": "serve"})
    code, results = measured()
    assert code == 3
    assert words in next(iter(results.values()))["reason"]


def test_a_filter_chooses_among_a_serving_programs_cases(cli, measured):
    configure(serving("s", {"copy": 5, "crash": "crash"}))
    code, results = measured("--filter", "^copy")
    assert (code, list(results)) == (0, ["copy"])
    outcome = cli("run", "--filter", "nothing")
    assert (outcome.code, "nothing" in outcome.err) == (2, True)
    assert not list(Path(".steadybench").rglob("*.json*"))


def test_a_budget_ends_an_unsettled_run_and_a_suspect_is_still_measured_again(cli):
    write_values("values", 10)
    configure(reading("a", "values"))
    cli("run")
    write_values("values", *[30, 60] * 20)
    found = cli("run", "--budget", 0.001, "--format", "json").json
    assert found["results"][0]["samples"] == [30, 60, 30, 60]
    assert found["rows"][0]["verdict"] == "regressed"


def test_the_quick_preset_keeps_to_its_time_unless_more_is_asked_for(cli, monkeypatch):
    monkeypatch.setattr(builtin, "_QUICK_SECONDS", 1e-6)
    flags = "run", "--backend", "host", "--filter", "alloc/size:4096/threads:1", "--format", "json"
    assert len(cli(*flags).json["results"][0]["samples"]) == 1
    assert len(cli(*flags, "--iterations", 2, "--save", "more").json["results"][0]["samples"]) > 1
