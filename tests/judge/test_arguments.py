"""The Python API, called as a notebook gets it wrong."""

import json
import math
import re
from collections import deque
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from builders import result, run, steady
from msgspec.structs import replace

from steadybench import InputError, compare, find_changes, from_upstream
from steadybench.model import arguments
from steadybench.model.run_arguments import blaming_bad_fields

BASE, NEW = steady("copy", 1), run(result("copy", 1.2), day=11)
GOOD = {compare: {"base": BASE, "new": NEW}, find_changes: {"runs": BASE}, from_upstream: {}}
NOT_RUNS = [NEW, None, "main", Path("runs"), {"main": BASE}, iter(BASE), [BASE], [*BASE, {}], 3]
NOT_A_RUN = [BASE, [], "main", Path("a.json"), NEW.to_json(), NEW.results[0]]
NOT_FRACTIONS = ["2%", "0.02", -0.01, math.nan, math.inf, None, True, [0.02], 10**5000]
BAD = {
    (compare, "base"): NOT_RUNS,
    (compare, "new"): [*NOT_A_RUN, None],
    (compare, "threshold"): NOT_FRACTIONS,
    (compare, "level"): ["best", None, ["auto"], np.zeros(2)],
    (compare, "window"): [0, -1, 2.5, "3", None, True],
    (compare, "any_machine"): ["no", np.ones(2)],
    (compare, "any_arguments"): [2],
    (compare, "acceptances"): [None, "copy", ["copy"], iter([1])],
    (compare, "changes"): [[], {}],
    (find_changes, "runs"): NOT_RUNS,
    (find_changes, "threshold"): NOT_FRACTIONS,
    (find_changes, "since"): [*NOT_A_RUN, NEW.date],
    (find_changes, "pattern"): ["(", ["copy"], re.compile(b"copy")],
    (find_changes, "acceptances"): [[NEW]],
    (find_changes, "fit"): [True],
    (find_changes, "policy"): ["strict"],
    (from_upstream, "document"): [
        *(None, "a.json", Path("a.json"), b"{}", NEW, iter([]), '{"results":', {}, [{}]),
        *({"results": 3}, {"results": [3]}, {"results": [], "date": "May"}),
    ],
}


@pytest.mark.parametrize(("function", "name"), BAD)
def test_a_bad_argument_is_named_in_one_short_line(function, name):
    for value in BAD[function, name]:
        with pytest.raises(InputError, match=rf"^{name}\b.{{,150}}$"):
            function(**GOOD[function] | {name: value})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compare(NEW, NEW), "base must be a list of Runs, not a Run; put it in a list"),
        (lambda: compare(BASE, BASE), "new must be a Run, not a list; choose one of its runs"),
        (lambda: compare([], NEW, level="lates"), "not the text 'lates'; did you mean 'latest'?"),
        (lambda: find_changes(one for one in BASE), "not a generator; put list() around it"),
        (lambda: find_changes([NEW, None]), "runs[1] must be a Run, not None"),
        (lambda: arguments.positive("budget", 0, "a time"), "budget must be a time above 0, not 0"),
    ],
)
def test_the_message_says_what_to_do(call, message):
    with pytest.raises(InputError, match=re.escape(message)):
        call()


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"date": "2025-01-12"}, "date"),
        ({"commit": "abc1234"}, "commit"),
        ({"results": NEW.results[0]}, "results"),
        ({"results": [NEW.results[0].to_json()]}, "results[0]"),
        ({"results": [result("copy", np.float64(2), samples=2.0)]}, "results[0].samples"),
    ],
)
def test_a_wrong_field_of_a_run_built_by_hand_is_named(fields, place):
    wrong = replace(NEW, **fields)
    with pytest.raises(InputError, match=re.escape(f"new.{place}")):
        compare(BASE, wrong)
    with pytest.raises(InputError, match=re.escape(f"runs[10].{place}")):
        find_changes([*BASE, wrong], since=replace(BASE[0], name="release"))


def test_a_date_without_a_time_zone_is_named():
    naive = replace(BASE[0], name="release", date=datetime.fromisoformat("2025-01-01"))
    with pytest.raises(InputError, match=r"since\.date: .*timezone"):
        find_changes(BASE, since=naive)


def test_a_fault_of_our_own_is_not_put_down_to_good_runs():
    with pytest.raises(KeyError), blaming_bad_fields(base=BASE, new=NEW):
        raise KeyError


def test_other_collections_and_numpy_numbers_do_as_well():
    options = {"threshold": np.float32(0.25), "window": np.int64(5), "any_machine": np.True_}
    found = compare(deque(BASE), NEW, acceptances=iter([]), **options).to_json()
    expected = compare(BASE, NEW, threshold=0.25, window=5, any_machine=True).to_json()
    assert json.dumps(found) == json.dumps(expected)
    by_id = {one.id: one for one in [*BASE, NEW]}
    (change,) = find_changes(by_id.values(), pattern=re.compile("COPY", re.IGNORECASE)).changes
    assert change.label == "copy"
    entry = {"label": "copy", "value": np.float32(2.5)}
    assert from_upstream({"results": [entry]}).results[0].value == 2.5
