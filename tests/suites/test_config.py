from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from steadybench.model.errors import InputError
from steadybench.suites.config import load_config
from steadybench.suites.entries import BenchmarkTable
from steadybench.suites.tables import MAX_BYTES

PLAIN = '[[benchmark]]\nname = "a"\ncommand = "true"\n'
WHOLE = r"""
[[benchmark]]
name = "copy {size}"
command = "./copy --size {size} --note '{words}' {other}"
matrix = { size = [1024, 4096], words = ["two words"] }
format = "regex"
pattern = 'time {size}: (\S{1,9}) (\S+)'
env = { QUEUE = "q{size}", THREADS = 4 }
timeout = 60

[variant.v2]
env = { V2 = "1" }
sycl = "{runtime}/build"
driver = "driver"

[source.runtime]
git = "../my-runtime"
build = [["cmake", "-B", "build"], "cmake --build build"]
"""


def load(text, name="steadybench.toml"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(path)


def refusal(text):
    with pytest.raises(InputError) as error:
        load(text)
    return str(error.value)


def test_a_whole_file(tmp_path):
    config = load(WHOLE, "sub/bench.toml")
    small, large = config.benchmarks
    assert (small.key, large.name) == (("config", "copy 1024"), "copy 4096")
    assert small.launch.command == ("./copy", "--size", "1024", "--note", "two words", "{other}")
    assert small.interpretation.pattern == r"time 1024: (\S{1,9}) (\S+)"
    assert small.launch.env == {"QUEUE": "q1024", "THREADS": "4"}
    assert (small.launch.cwd, small.launch.timeout) == (str(tmp_path / "sub"), 60)
    variant = config.variant("v2")
    assert (variant.sycl, variant.driver) == (Path("{runtime}/build"), tmp_path / "sub/driver")
    assert config.sources["runtime"].git.resolve() == tmp_path / "my-runtime"
    assert config.sources["runtime"].build[1] == ("cmake", "--build", "build")


def test_no_file_is_an_empty_config_unless_one_was_named():
    assert load_config(None).benchmarks == ()
    with pytest.raises(InputError, match=r"other\.toml: No such file"):
        load_config(Path("other.toml"))


def test_as_windows_saves_it():
    assert load(b"\xef\xbb\xbf" + WHOLE.replace("\n", "\r\n").encode()) == load(WHOLE)
    assert "save the file as UTF-8" in refusal(WHOLE.encode("utf-16"))


def test_values_that_go_together_and_choices():
    text = """[[benchmark]]
        name = "{mode} {wait?waiting|not waiting}"
        command = ["run", "{flag}", "{wait}"]
        matrix.queue = [{ mode = "in order", flag = "-i" }, { mode = "any", flag = "-o" }]
        matrix.wait = [false, true]"""
    found = [(b.name, *b.launch.command[1:]) for b in load(text).benchmarks]
    assert found[:2] == [
        ("in order not waiting", "-i", "false"),
        ("in order waiting", "-i", "true"),
    ]
    assert found[3] == ("any waiting", "-o", "true")


@pytest.mark.parametrize(
    ("lines", "suite"),
    [
        ("", "config"),
        ('format = "JSONL"', "a"),
        ("format = 'regex'\npattern = '(.*)'", "config"),
        ("format = 'regex'\npattern = '(?P<label>.*) (?P<value>.*)'", "a"),
        ("format = 'jsonl'\nsuite = 'mine'", "mine"),
    ],
)
def test_the_default_suite(lines, suite):
    assert load(PLAIN + lines).benchmarks[0].suite == suite


def test_one_name_may_be_in_two_suites():
    assert len(load(f"{PLAIN}suite = 'l0'\n{PLAIN}suite = 'cuda'").benchmarks) == 2


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (PLAIN + "timeot = 1", 4, "unknown key 'timeot'; did you mean 'timeout'?"),
        (f"{PLAIN}unit = 's'\n{PLAIN}# Unit = 1\nUnit = 's'", 9, "did you mean 'unit'?"),
        ("[[benchmarks]]", 1, "did you mean 'benchmark'?"),
        ("[benchmark]\nname = 'a'", 1, "headed [[benchmark]]"),
        ("[variant]\nenv = 'x'", 1, "headed [variant.NAME]"),
        (PLAIN + "[variant.a]\nsycl = 's'\n[variant.b]\nscyl = 's'", 7, "did you mean 'sycl'?"),
        ("\n[[benchmark]]\nname = 'a'", 2, "needs the key 'command'"),
        (PLAIN + "timeout = '60'", 4, "timeout: expected a number, got text"),
        (PLAIN + "timeout = nan", 4, "timeout: expected a number"),
        (PLAIN + "timeout = 0", 4, "timeout: expected a number > 0"),
        (PLAIN + "env = { A = true }", 4, "env: expected"),
        (PLAIN + "env = { 'A=B' = 'c' }", 4, "cannot be set"),
        (PLAIN + "format = 'hyperfin'", 4, "did you mean 'hyperfine'?"),
        (PLAIN + "format = 'regex'", 4, "needs a pattern"),
        (PLAIN + "pattern = '(.*)'", 4, 'needs format = "regex"'),
        (PLAIN + "format = 'regex'\npattern = '('", 5, "not a regular expression"),
        (PLAIN + "format = 'regex'\npattern = 'time'", 5, "needs a group"),
        (PLAIN + 'pattern = "(\\S+)"', 4, "'single quotes'"),
        (PLAIN + "unit = 'GB/s'", 4, "measures time"),
        (PLAIN + "metric = 'p99'\nslice = true", 5, "slice cannot be used"),
        (PLAIN + "format = 'hyperfine'\nslice = true", 5, "slice cannot be used"),
        (PLAIN + "format='regex'\npattern='(?P<label>.) (.)'\nslice=true", 6, "several results"),
        (PLAIN + PLAIN, 5, "two benchmarks are named 'a'; the other is at steadybench.toml:2"),
        (PLAIN + "matrix = { n = [1, 2] }", 2, "put each matrix name in the name"),
        (PLAIN + "matrix = { n = 1 }", 4, "needs a list"),
        (PLAIN + "matrix = { n = [] }", 4, "needs a list"),
        (PLAIN + "matrix = { n = [[1]] }", 4, "takes text, numbers"),
        (PLAIN + "matrix = { s = [1] }\n[source.s]\ngit = '.'", 4, "also the name of a source"),
        (PLAIN.replace('"true"', "[]"), 3, "names no program"),
        (PLAIN.replace("true", "echo 'a"), 3, "no closing quotation"),
        (PLAIN.replace("true", "a\\u0000"), 3, "NUL"),
        ("[source.s]\ngit = 'https://example.org/r'", 2, "a local clone"),
        ("[suite.'Compute Benchmark']", 1, "did you mean 'Compute Benchmarks'?"),
        ("[[suite.UMF.override]]\nmatch = 'a'\nenable = false", 3, "did you mean 'enabled'?"),
        ("[[suite.UMF.override]]\nmatch = 'a'\nmin_driver = 'new'", 3, "min_driver"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, line, words):
    message = refusal(text)
    assert message.startswith(f"steadybench.toml:{line}: ")
    assert words in message


def test_an_unknown_variant():
    with pytest.raises(InputError, match="did you mean 'v2'"):
        load(WHOLE).variant("V2")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PLAIN + "".join(f"matrix.n{i} = [0, 1]\n" for i in range(200)), "at most 20,000"),
        (PLAIN + f"notes = '{'{n}' * 50_000}'\nmatrix.n = ['{'x' * 50_000}']", "characters"),
        ("#" * (MAX_BYTES + 1), "limit of 8 MiB"),
        ("a = " + "[" * 100_000, "nested too deeply"),
        ("a." * 100_000 + "a = 1", "nested too deeply"),
        ("a = " + "9" * 5000, "not valid TOML"),
    ],
    ids=["matrix", "expansion", "size", "lists", "keys", "digits"],
)
def test_limits(text, words):
    assert words in refusal(text)


VALUES = [
    *("1", "-1", "1e999", "true", "1979-05-27", "''", "'{n}'", "'regex'", "'(.)'", "'~nobody/x'"),
    *('"\\u0000"', "[]", "['a']", "[['a']]", "[{ n = 1 }]", "{}", "{ n = [1, 2] }", "{ n = 1 }"),
    *("['sycl']", "[{ when = { n = 1 }, omit = true }]", "[{ when = 1 }]", "{ n = [{}] }"),
]
HEADERS = [
    PLAIN,
    "[variant.v]",
    "[source.s]\ngit = '.'",
    "[suite.UMF]",
    "[[suite.UMF.override]]\nmatch = '.'",
    "[[suite.BenchDNN.case]]",
    "[[suite.'Compute Benchmarks'.case]]\ntest = 't'\nfamily = 'f'\nlabel = 'l'\narguments = 'a'",
]
KEYS = [
    *BenchmarkTable.__struct_fields__,
    "rule",
    "runtimes",
    "build",
    "path",
    "sycl",
    "arguments",
    "case",
]
TABLES = st.tuples(
    st.sampled_from(HEADERS),
    st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES), max_size=3),
).map(lambda t: "\n".join([t[0], *(f"{key} = {value}" for key, value in t[1].items())]))
CONFIGS = st.lists(TABLES, max_size=2).map("\n".join) | st.tuples(
    st.integers(0, len(WHOLE)), st.text(max_size=3), st.integers(0, 3)
).map(lambda edit: WHOLE[: edit[0]] + edit[1] + WHOLE[edit[0] + edit[2] :])


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(CONFIGS)
def test_any_file_gives_distinct_benchmarks_or_a_located_message(text):
    try:
        benchmarks = load(text).benchmarks
    except InputError as error:
        assert str(error).startswith("steadybench.toml:")
    else:
        assert len({benchmark.key for benchmark in benchmarks}) == len(benchmarks)
        assert all(benchmark.launch.command for benchmark in benchmarks)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('cwd =\xa0"."', ":4: not valid TOML: column 6 has a no-break space (U+00A0); type the"),
        ('cwd\u202f= "."', "column 4 has a narrow no-break space"),
        ("\xa0", "column 1 has a no-break space"),
        ('\u200bcwd = "."', "zero width space (U+200B); delete it"),
        ("cwd = \u201c.\u201d", "column 7 has a left double quotation mark"),
        ('cwd = ".\u201d', "column 9 has a right double quotation mark"),
        ("timeout = \u22121", "minus sign"),
        ('cwd = "."\rtimeout = 1', "bare carriage return"),
        ("```", "Markdown fence"),
        ('prepare = ["make\xa0all"]', ":4: prepare has a no-break space (U+00A0), which does not"),
        ('cwd = "\u201ca\u201d" x', "Expected newline"),
    ],
)
def test_what_pasting_leaves_in_a_file_is_named(line, words):
    assert words in refusal(f"{PLAIN}{line}\n")


def test_a_quoted_no_break_space_is_part_of_its_word():
    [found] = load(PLAIN.replace("true", "cat 'a\xa0b'")).benchmarks
    assert found.launch.command == ("cat", "a\xa0b")
