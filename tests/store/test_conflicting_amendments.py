from datetime import UTC, datetime
from pathlib import Path

import pytest
from builders import result, run

from steadybench.model.amendment import Rename, Succession
from steadybench.store.folder import Store


def rename(old, new):
    return Rename(keys=((("suite", old), ("suite", new)),))


def in_force(cli):
    listed = cli("amend", "list", "--format", "json").json["amendments"]
    return [one["in_force"] for one in listed]


@pytest.fixture
def store():
    store = Store(Path(".steadybench"))
    store.save(run(result("a", 1), machine="old"))
    return store


@pytest.mark.parametrize(
    "acts",
    [
        (rename("a", "b"), rename("a", "c")),
        (Succession(old="old", new="b"), Succession(old="old", new="c")),
    ],
)
def test_a_warning_names_both_until_one_is_undone(cli, store, acts):
    first, second = (store.amend(act, "why").id for act in acts)
    for command in (("amend", "list"), ("show", "main"), ("dashboard", "--output-dir", "site")):
        assert cli(*command).err.count(f"amendments {first} and {second} conflict") == 1
    assert in_force(cli) == [True, False]
    cli("amend", "undo", first, "--note", "the other is right")
    assert in_force(cli) == [False, True, True]
    assert "conflict" not in cli("amend", "list").err


@pytest.mark.parametrize(
    "renames", ["ab ab", "ab bc", "ab bc ac", "ab ba ac", "ab xa ac"], ids=lambda text: text
)
def test_renames_that_all_apply_are_no_conflict(cli, store, renames):
    for old, new in renames.split():
        store.amend(rename(old, new), "why")
    assert cli("amend", "list").err == ""


def test_a_rename_of_which_a_part_applies_is_in_force(cli, store):
    store.amend(rename("a", "b"), "why")
    store.amend(Rename(keys=rename("a", "c").keys + rename("x", "y").keys), "why")
    assert in_force(cli) == [True, True]


def test_a_machine_that_went_on_measuring_may_be_succeeded_again(cli, store):
    store.amend(Succession(old="old", new="b"), "why")
    store.save(run(result("a", 1), machine="old", date=datetime.now(UTC)))
    store.amend(Succession(old="old", new="c"), "why")
    assert cli("amend", "list").err == ""
