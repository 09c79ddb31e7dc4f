import json
from datetime import UTC, datetime

import pytest
from builders import result, run
from hypothesis import given
from hypothesis import strategies as st
from outputs import UPSTREAM

from steadybench import from_upstream
from steadybench.formats.upstream import decode
from steadybench.formats.upstream_export import result_file, to_upstream
from steadybench.model.errors import FormatError

MARCH = datetime(2025, 3, 1, 10, tzinfo=UTC)
ENTRY = {"label": "copy", "value": 2.5, "unit": "μs"}


def decoded(document):
    return decode(json.dumps(document).encode(), "file", "main", MARCH)


def only(**fields):
    return from_upstream({"results": [ENTRY | fields]}).results[0]


@pytest.mark.parametrize(
    "document",
    [
        {"copy": 2.5},
        [json.dumps(ENTRY | {"command": "['a']", "env": "{}", "stdout": ""})],
        json.dumps({"results": [ENTRY | {"date": None}], "date": MARCH.timestamp()}),
        json.dumps({"results": [ENTRY], "date": "2025-03-01T02:00:00-08:00", "platform": None}),
        {"results": [ENTRY | {"stdout": ["a"], "passed": True}], "github_repo": None},
    ],
)
def test_every_generation_is_read(document):
    found = decoded(document)
    assert (found.name, found.date) == ("main", MARCH)
    assert [(r.label, r.value, r.unit) for r in found.results] == [("copy", 2.5, "μs")]


def test_commands_and_variables_may_be_python_literals():
    found = only(command="['./a', '--n=1']", env="{'A': '1'}")
    assert (found.command, found.env) == (("./a", "--n=1"), {"A": "1"})


@pytest.mark.parametrize("fields", [{"value": float("nan")}, {"value": [1]}, {"passed": False}])
def test_an_unusable_result_fails_and_the_rest_load(fields):
    found = decoded({"results": [ENTRY | fields, ENTRY | {"label": "fill"}, 7]})
    assert [r.status for r in found.results] == ["failed", "ok"]
    assert "results[2]" in found.notes[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"results":[', "not valid JSON"),
        (b'{"runs": []}', "no list 'results'"),
        (b'{"results": [], "date": "1 March"}', "not a date"),
        (json.dumps({"results": [ENTRY, ENTRY]}).encode(), "two results are labelled 'copy'"),
        (b"\xff\xfe{\0", "not UTF-8"),
    ],
)
def test_a_broken_file_is_named_with_the_cause(data, message):
    with pytest.raises(FormatError, match=f"^file.*{message}"):
        decode(data, "file")


@pytest.mark.parametrize(
    ("label", "unit"),
    [
        ("miscellaneous_benchmark_sycl VectorSum", "bw GB/s"),
        ("miscellaneous_benchmark_sycl VectorSum", "μs"),
        ("memory_benchmark_sycl StreamMemory, placement Device, type Triad, size 10240", "μs"),
    ],
)
def test_bandwidths_get_their_true_unit_and_direction(label, unit):
    found = only(label=label, unit=unit, lower_is_better=True)
    assert (found.value, found.unit, found.lower_is_better) == (2.5, "GB/s", False)


@pytest.mark.parametrize(
    ("label", "former"),
    [
        (
            "b SubmitGraph ioq 1 MeasureCompletionTime 0",
            ("b SubmitGraph ioq 1 measureCompletion 0",),
        ),
        ("b ExecImmCopy from Host to Host", ("b ExecImmediateCopyQueue from Host to Host",)),
        ("b ExecImmCopy from Device to Host", ()),
        ("SYCL-Bench 2mm Polybench_2mm", ("Polybench_2mm",)),
    ],
)
def test_renamed_labels_know_their_history(label, former):
    assert only(label=label).former_labels == former


def test_export_keeps_the_run_and_its_platform():
    exported = to_upstream(from_upstream(UPSTREAM))
    assert {key: exported[key] for key in UPSTREAM} | {"results": 0} == UPSTREAM | {"results": 0}


def test_export_gives_a_label_that_suites_share_their_names():
    exported = to_upstream(run(result("copy", 1, suite="l0"), result("copy", 2, suite="cuda")))
    assert [entry["label"] for entry in exported["results"]] == ["l0 copy", "cuda copy"]


@given(st.dictionaries(st.text(), st.floats(0, 1e308, exclude_min=True), max_size=4))
def test_any_run_survives_export(written):
    original = run(*(result(label, value) for label, value in written.items()))
    found = decode(result_file(original), "file")
    assert {r.label: r.value for r in found.results} == written
    assert (found.date, found.machine, found.commit) == (original.date, "rig", original.commit)
