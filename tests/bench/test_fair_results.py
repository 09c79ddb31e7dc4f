"""What `ab` makes of the results that two sides' calls return."""

import textwrap
from pathlib import Path

import pytest
from repositories import commit, repository

HEAD = """
import collections, dataclasses, os, random, time
from steadybench import bench
NEW = os.environ["SIDE"] == "new"
"""
# Only the tables need this, and it would take most of each other launch.
DATA = """
import numpy as np
data = [random.random() for _ in range(3000)]
array = np.random.rand(50, 100)
counter = iter(range(10**12))
centred = np.random.randn(10**5).astype('f')
centred -= centred.mean()
@dataclasses.dataclass
class Report:
    total: float
    seconds: float
def changed(values, at, value):
    values = values.copy()
    values[at] = value
    return values
"""
# The base's expression, the new side's, and what the row says.
WRONG = {
    "half": ("sum(range(100))", "sum(range(50))", "is 1225, where the base's is 4950"),
    "off_by_one": ("10**15", "10**15 + 1", "is 1000000000000001"),
    "floats": ("sum(data)", "sum(data[:2900])", "where the base's is 1"),
    "text": ("'abc'", "'abd'", "is 'abd', where the base's is 'abc'"),
    "nothing": ("5", "None", "is None, where the base's is 5"),
    "scaled": ("array", "array * 1.03", "% off the base's by norm, past 1%"),
    "permuted": ("array", "array[::-1]", "off the base's by norm"),
    "shape": ("array", "array[1:]", "is 49 × 100 numbers"),
    "nan": ("array", "changed(array, (7, 7), np.nan)", "with NaN"),
    "one_integer": ("np.arange(10**5)", "changed(np.arange(10**5), 77, 78)", "other integers"),
    "unsorted": ("sorted(data)", "data", "off the base's by norm"),
    "small_beside_large": ("{'n': 1e9, 'p': 0.5}", "{'n': 1e9, 'p': 0.4}", "result[p] is 0.4"),
    "count_beside_float": ("(10**6, 0.5)", "(10**6, 0.4)", "is 1000000, 0.4, where"),
    "fields": ("(1e6, 50.0)", "(1e6, 25.0)", "is 1000000, 25, where"),
    "beside_stamps": (
        "[{'t': 1e9, 'v': 0.5}] * 20",
        "[{'t': 1e9, 'v': 0.0}] * 20",
        "floats at [v]",
    ),
    "no_longer_moves": ("next(counter)", "0", "never changes"),
    "surplus": ("{'a': 1}", "{'a': 1, 'b': 2}", "result[b] is 2"),
    "records": ("[(i, 0.5) for i in range(99)]", "[(i, 0.6) for i in range(99)]", "floats"),
    "words": ("[str(i) for i in range(99)]", "[str(-i) for i in range(99)]", "99 items"),
    "beside_a_time": ("Report(1.0, time.time() % 1)", "Report(2.0, 0.5)", "result[total] is 2"),
    "draws_half": ("np.random.rand(9000).sum()", "np.random.rand(4500).sum()", "where the base"),
}
RIGHT = {
    "other_order": ("sum(data)", "sum(reversed(data))", ""),
    "single_precision": ("array @ array.T", "array.astype('f') @ array.T.astype('f')", ""),
    "half_precision": ("array", "(array * 1.02).astype('float16')", ""),
    "vectorised": ("[x * 2 for x in data]", "np.array(data) * 2", ""),
    "rows": ("array.tolist()", "array", ""),
    "integers": ("list(range(999))", "np.arange(999, dtype='int32')", ""),
    "as_float": ("4950", "np.float32(4950)", ""),
    "dict_order": ("{'a': 1, 'b': [2.0]}", "collections.OrderedDict(b=(2.0,), a=1)", ""),
    "hashed_set": ("set('abcdefgh')", "set('hgfedcba')", ""),
    "same_nan": ("changed(array, 3, -np.inf)", "changed(array, 3, -np.inf)", ""),
    "long_integer": ("7**9000", "49**4500", ""),
    "none": ("None", "None", "not checked: the call returns nothing"),
    "unseeded": ("os.urandom(9)", "os.urandom(9)", "the base does not agree with itself"),
    "opaque": ("object()", "object()", "cannot be compared"),
    "cancels": ("0.1 + 0.2 - 0.3", "0.1 - 0.3 + 0.2", "it may be rounding"),
    "centred_sum": (
        "centred.sum() + np.float32(4e-4)",
        "centred.sum() + np.float32(6e-4)",
        "rounding",
    ),
    "bias": ("[array, array[0] * 1e-12]", "[array, array[1] * 1e-12]", "it may be rounding"),
    "residual": ("(2.0, 1e-16)", "(2.0, -3e-16)", ""),
    "other_draws": ("np.random.rand(999)", "np.random.rand(999)[::-1]", "draws random numbers"),
}


def compare(cli, cases, *flags):
    Path("cases.py").write_text(HEAD + textwrap.dedent(cases))
    sides = "--base-env=SIDE=base", "--new-env=SIDE=new", "--max-pairs=3", "--format=json"
    done = cli("ab", "cases.py", *sides, *flags)
    return done, {row["label"]: row for row in done.json["rows"]}


def cases_of(table):
    return "".join(
        f"@bench.case\ndef {name}():\n    value = (lambda: {new}) if NEW else (lambda: {base})\n"
        "    return value\n"
        for name, (base, new, _) in table.items()
    )


@pytest.mark.usefixtures("brief_pairs")
class TestResults:
    def test_a_wrong_answer_fails_with_both_results_or_their_error(self, cli):
        done, rows = compare(cli, DATA + cases_of(WRONG))
        assert done.code == 3
        for name, (*_, said) in WRONG.items():
            assert (name, rows[name]["verdict"]) == (name, "failed")
            assert said in rows[name]["notes"][0]

    def test_the_same_answer_in_another_form_passes_and_what_is_unchecked_says_so(self, cli):
        _, rows = compare(cli, DATA + cases_of(RIGHT))
        for name, (*_, said) in RIGHT.items():
            notes = [note for note in rows[name]["notes"] if "not checked" in note]
            assert rows[name]["verdict"] != "failed", rows[name]
            assert (name, [said in note for note in notes]) == (name, [True] * bool(said))

    def test_an_answer_that_goes_wrong_only_on_later_calls_fails(self, cli):
        cases = """
        @bench.case
        def stale():
            answers = iter([7])
            return lambda: next(answers, 8 if NEW else 7)
        """
        assert "is 8, where the base's is 7" in compare(cli, cases)[1]["stale"]["notes"][0]

    def test_a_call_with_state_is_compared_by_its_first_result(self, cli):
        cases = """
        @bench.case(rate=[0.5, 0.25])
        def step(rate):
            import random
            state = [random.random()]
            def call():
                state[0] += rate if NEW else 0.5
                return state[0]
            return call
        """
        _, rows = compare(cli, cases)
        assert [row["verdict"] == "failed" for row in rows.values()] == [False, True]

    @pytest.mark.parametrize(
        ("options", "flags", "fails"),
        [
            ("", (), True),
            ("", ("--method=alternate",), True),
            ("", ("--no-check",), False),
            ("check=False", (), False),
            ("rtol=0.2", (), False),
            ("rtol=0.05", (), True),
        ],
    )
    def test_the_check_can_be_loosened_or_turned_off(self, cli, options, flags, fails):
        cases = f"@bench.case\ndef one():\n    return bench.timed(lambda: 10 + NEW, {options})"
        assert (compare(cli, cases, *flags)[1]["one"]["verdict"] == "failed") == fails

    def test_an_answer_that_is_wrong_now_and_then_fails_after_all_pairs(self, cli):
        cases = """
        @bench.case
        def racy():
            wrong = NEW and not os.path.exists("seen")
            if NEW:
                open("seen", "w").close()
            return lambda: 4950 + wrong
        """
        assert "in 1 of 7 launches" in compare(cli, cases, "--max-pairs=7")[1]["racy"]["notes"][0]

    def test_a_flag_that_differs_once_may_be_chance(self, cli):
        cases = """
        @bench.case
        def coin():
            odd = NEW and not os.path.exists("seen") and not open("seen", "w").close()
            return lambda: odd
        """
        row = compare(cli, cases)[1]["coin"]
        assert (row["verdict"] != "failed", "chance could" in str(row["notes"])) == (True, True)

    def test_a_path_into_each_sides_checkout_is_the_same_answer(self, cli):
        Path("cases.py").write_text(
            HEAD + cases_of({"path": ("__file__", "", "")}).replace("(lambda: ) if NEW else ", "")
        )
        commit(repository("."))
        Path("cases.py").write_text(Path("cases.py").read_text() + "# a comment")
        done = cli(
            "ab", "cases.py", "--env=SIDE=", "--base-ref=HEAD", "--max-pairs=2", "--format=json"
        )
        assert [row["verdict"] for row in done.json["rows"]] == ["inconclusive"]

    def test_a_run_whose_answer_is_not_its_references_fails(self, cli):
        Path("cases.py").write_text(HEAD + cases_of({"one": ("1", "2", "")}))
        Path("steadybench.toml").write_text('[variant.old]\nenv = { SIDE = "base" }')
        command = (
            "run",
            "cases.py",
            "--env=SIDE=new",
            "--reference=old",
            "--budget=1",
            "--iterations=2",
            "--format=json",
        )
        [result] = cli(*command, "--no-save").json["results"]
        assert "with the reference as its base, its result is 2" in result["reason"]
        assert cli(*command, "--no-save", "--no-check").code == 0
