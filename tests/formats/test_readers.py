"""What holds for every format."""

import json
import math
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from outputs import GOOGLE_HEADER, SAMPLES, benchmark, google_json, google_row, read, values

from steadybench.formats import limits, readers
from steadybench.formats.numbers import parse_number
from steadybench.model.errors import FormatError
from steadybench.suites.entries import FORMATS

LOG = "[info] found 1 GPU {id 0}, 2 queues [0, 1]\nLoad Average: 1.5, 0.9, 0.2\n"
SAVED = {
    "as it is": lambda text: text,
    "with a BOM": lambda text: f"\ufeff{text}",
    "with CRLF": lambda text: text.replace("\n", "\r\n"),
    "with blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "in colour": lambda text: "".join(f"\x1b[1;32m{line}\x1b[0m\n" for line in text.splitlines()),
    "without its last line end": str.rstrip,
}
TABLES = [name for name in SAMPLES if name.endswith(".csv")]
UNMARKED = {"regex.txt", "pytorch.json", "table.txt"}
KIN = {"umf": ["google-benchmark"]}
ENDS_IN_A_VALUE = {"regex.txt", "umf.csv", "clpeak.txt"}
AMONG_LOGS = [name for name in SAMPLES if not name.startswith("upstream")]


def test_every_format_has_a_sample_and_a_name_in_the_config():
    assert {sample.format for sample in SAMPLES.values()} == set(readers.READERS)
    assert set(FORMATS) == {*readers.READERS, "wall", "serve"}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_reads_the_same_however_it_was_saved(name):
    form, text, expected = SAMPLES[name]
    for how, saved in SAVED.items():
        assert values(form, saved(text)) == expected, how


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - UNMARKED))
def test_a_file_looks_like_its_own_format_only(name):
    form, text, _ = SAMPLES[name]
    assert readers.looks_like(readers.output_of(text, name)) == [*KIN.get(form, ()), form]


@pytest.mark.parametrize("name", AMONG_LOGS)
def test_log_text_around_the_data_is_passed_over(name):
    form, text, expected = SAMPLES[name]
    assert values(form, f"{LOG}{text}{LOG}done\n") == expected


@pytest.mark.parametrize("separator", [";", "\t"])
@pytest.mark.parametrize("name", TABLES)
def test_tables_may_have_other_separators(name, separator):
    form, text, expected = SAMPLES[name]
    text = text.replace(",", separator).replace(f"int{separator}char", "int,char")
    assert values(form, text.replace(f"1{separator} short", "1, short")) == expected


@pytest.mark.parametrize("form", readers.READERS)
@pytest.mark.parametrize("text", ["", LOG])
def test_output_without_results_is_an_error_that_names_its_source(form, text):
    with pytest.raises(FormatError, match=r"^out"):
        read(form, text)


# A value that ends its line, cut short, looks like a whole file without its last line end.
@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - ENDS_IN_A_VALUE))
def test_output_that_is_cut_anywhere_never_gives_another_value(name):
    form, text, expected = SAMPLES[name]
    for length in range(len(text)):
        try:
            found = values(form, text[:length])
        except FormatError:
            continue
        assert set(found.values()) <= {None, *expected.values()}, text[:length]


@settings(max_examples=300)
@given(st.sampled_from(list(SAMPLES)), st.data())
def test_damaged_output_gives_finite_results_or_a_message(name, data):
    form, text, _ = SAMPLES[name]
    start = data.draw(st.integers(0, len(text)))
    piece = data.draw(st.sampled_from(["nan", "1e999", "null", "[]", "{}", '"', ","]) | st.text())
    try:
        results = read(form, text[:start] + piece + text[start + data.draw(st.integers(0, 8)) :])
    except FormatError:
        return
    for result in results.values():
        assert (result.status == "ok") == (result.reason is None)
        assert all(map(math.isfinite, result.samples))
        json.dumps(result.to_json(), allow_nan=False)


LABELS = st.text(st.characters(categories=("L", "N", "P", "Sm")), min_size=1, max_size=12)
LABELS = LABELS.map(lambda label: normalize("NFC", label))


@given(st.dictionaries(LABELS, st.floats(0, 1e300, exclude_min=True), min_size=1, max_size=4))
def test_any_label_and_number_is_read_back_exactly(written):
    lines = [json.dumps({"label": k, "value": v, "unit": "s"}) for k, v in written.items()]
    assert values("jsonl", "\n".join(lines)) == written
    rows = [google_row(k, v, run_type="iteration") for k, v in written.items()]
    assert values("google-benchmark", LOG + google_json(*rows)) == written


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_numbers_as_programs_print_them(number):
    assert parse_number(repr(number)) == parse_number(f" {number:+.17E}") == number


@pytest.mark.parametrize(
    "text", ["1,234.5", "12,5", "1 234", "1_000", "0x10", "١٢", "1.2.3", "", "nan", "-inf", "1e999"]
)
def test_no_number_is_guessed(text):
    with pytest.raises(FormatError, match=f"'{text}' is not a"):
        parse_number(text)


def test_a_value_is_converted_into_the_unit_that_was_asked_for():
    result = read("regex", "time: 0.694357 s", unit="ms")["bench"]
    assert (result.value, result.unit, result.samples) == (694.357, "ms", (694.357,))


def test_a_unit_that_does_not_convert_is_kept():
    result = read("regex", "time: 5 cycles", unit="ms")["bench"]
    assert (result.value, result.unit) == (5, "cycles")


def test_scale_replaces_the_conversion():
    assert values("regex", "time: 2 s", unit="ms", scale=1000) == {"bench": 2000}
    assert read("regex", "time: 1e308 s", unit="ns")["bench"].status == "failed"


def test_direction_comes_from_the_config_then_the_program_then_the_unit():
    text = (
        '{"label": "said", "value": 1, "unit": "ms", "lower_is_better": false}\n'
        '{"label": "rate", "value": 1, "unit": "GB/s"}\n{"label": "unclear", "value": 1}\n'
    )
    found = read("jsonl", text)
    assert [r.lower_is_better for r in found.values()] == [False, False, True]
    assert [bool(r.notes) for r in found.values()] == [False, False, True]
    found = read("jsonl", text, lower_is_better=True)
    assert [(r.lower_is_better, r.notes) for r in found.values()] == [(True, ())] * 3


def test_label_templates_fill_known_fields_only():
    form, text, _ = SAMPLES["sycl.txt"]
    template = "S {x} {benchmark-name}"
    [result] = read(form, text, label=template, former_labels=("{label}",)).values()
    assert (result.label, result.former_labels[0]) == ("S {x} Add_int", "Add_int problem-size=64")
    assert result.benchmark == "bench"


def test_keep_drops_other_labels_but_not_a_failure_of_the_whole():
    text = SAMPLES["own.jsonl"].text
    assert list(read("jsonl", text, keep="^fi")) == ["fill"]
    assert list(read("jsonl", text + '{"value": 1}', keep="^fi")) == ["fill", "bench"]


def test_an_accent_that_json_escaped_gives_the_same_label():
    separate = "cafe\N{COMBINING ACUTE ACCENT}"
    [result] = read("jsonl", json.dumps({"label": separate, "value": 1})).values()
    assert (result.label, result.former_labels) == (normalize("NFC", separate), (separate,))


def test_text_that_is_not_utf8_is_named(tmp_path):
    (file := tmp_path / "out").write_bytes("time: 5 µs".encode("latin-1"))
    assert "not UTF-8" in read("regex", readers.text_of(file))["bench"].reason
    file.write_bytes("time: 5 ms".encode("utf-16"))
    with pytest.raises(FormatError, match="not UTF-8"):
        read("regex", readers.text_of(file))


def test_unknown_formats_and_metrics_get_advice():
    with pytest.raises(FormatError, match="did you mean 'hyperfine'"):
        readers.reader_for("hyperfin")
    with pytest.raises(FormatError, match="mean, median"):
        readers.reader_for("hyperfine", "mode")


def test_salvage_keeps_only_results_that_stand_by_themselves():
    for name, count in [("hyperfine.json", 1), ("gromacs.log", 0), ("regex.txt", 0)]:
        form, text, _ = SAMPLES[name]
        assert len(readers.salvage(benchmark(form), text, "out")) == count
    assert readers.salvage(benchmark("hyperfine"), "", "out") == []


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        ("terminate called\n  what():  No device\n", "No device"),
        ("ERROR: No adapters\n  what():  std::exception\n", "ERROR: No adapters"),
        ("/bin/b: error: no model\n", "error: no model"),
        (
            "Function:    f()\n\nFatal error:\nNo GPU\nhere\n\nFor more\n",
            "Fatal error: No GPU here",
        ),
        ("all is well, 0 errors\n", None),
    ],
)
def test_the_programs_own_reason_is_found(log, reason):
    assert readers.failure_in(benchmark("regex"), log) == reason


def test_a_file_without_end_is_refused():
    with pytest.raises(FormatError, match="limit of 64 MiB"):
        limits.read_limited(limits.Path("/dev/zero"))


@pytest.mark.parametrize(
    ("form", "text", "message"),
    [
        ("hyperfine", lambda: '{"results": ' + "[" * 200_000, "nested too deeply"),
        ("upstream", lambda: '{"results": [], "platform": {"a":' + "[" * 200_000, "too deeply"),
        ("hyperfine", lambda: '{"results": [' + "{}," * 2_100_000, "more values"),
        ("upstream", lambda: '{"results": [], "platform": {"a":[' + "{}," * 2_100_000, "more val"),
        ("umf", lambda: GOOGLE_HEADER + "," * 4_100_000, "more values"),
        ("regex", lambda: "time: 1 s\n" * 100_001, "more results"),
        ("jsonl", lambda: json.dumps({"label": "x" * 1001, "value": 1}), "^out: the label"),
    ],
)
def test_input_past_a_limit_is_refused(form, text, message):
    with pytest.raises(FormatError, match=message):
        read(form, text())
