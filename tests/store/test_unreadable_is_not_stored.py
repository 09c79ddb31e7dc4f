"""What could not be read back is not stored."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from builders import result, run
from msgspec import structs

from steadybench.model.errors import InputError
from steadybench.model.profile import Profile
from steadybench.store import files
from steadybench.store.folder import Store
from steadybench.store.profiles import save_profile

ROOT = Path(".steadybench")


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(files, "LARGEST_FILE", 2**14)


def stored():
    return {path.relative_to(ROOT).parts[0] for path in ROOT.glob("*/**/*.*")}


def test_an_import_over_the_limit_stores_nothing(cli, small_limit):
    for name in "abc":
        lines = ({"label": f"{name}{n}", "value": 1, "unit": "s"} for n in range(100))
        Path(name).write_text("\n".join(map(json.dumps, lines)))
    assert cli("import", "a", "--from", "jsonl", "--save", "x", "--results-dir", "one").code == 0
    refused = cli("import", *"abc", "--from", "jsonl", "--save", "x")
    assert refused.code == 2 and "over the limit of 0.015625 MiB" in refused.err
    assert stored() == set()


@pytest.mark.parametrize("command", [("run",), ("ab", "--new-env", "A=1", "--max-pairs", 3)])
def test_a_measured_run_over_the_limit_is_set_aside(cli, small_limit, command):
    Path("steadybench.toml").write_text(
        f'[[benchmark]]\nname = "nap"\ncommand = "true"\ndescription = "{"x" * 20_000}"\n'
    )
    refused = cli(*command)
    [aside] = ROOT.glob("refused/*/*/*.json")
    assert refused.code == 2 and "over the limit" in refused.err and str(aside) in refused.err
    assert '"samples":[' in aside.read_text()
    assert not stored() & {"runs", "ab"}


@pytest.mark.parametrize(
    ("results", "why"),
    [
        ([structs.replace(result("a", 1), samples=(float("nan"),))], "samples"),
        ([result("a", 1), result("a", 2)], "the same suite and label"),
    ],
)
def test_a_run_that_its_reader_would_refuse_is_not_stored(results, why):
    with pytest.raises(InputError, match=f"could not be read back: .*{why}"):
        Store(ROOT).save(run(*results))
    assert "runs" not in stored()


def test_a_profile_over_the_limit_leaves_no_graph(small_limit):
    facts = {"suite": "s", "unit": "ns", "per": "launch", "launches": 1, "new": 1.0}
    profile = Profile(name="p", date=datetime.now(UTC), label="x" * 20_000, **facts)
    with pytest.raises(InputError, match="over the limit"):
        save_profile(Store(ROOT), profile, "<svg/>")
    assert stored() == set()
