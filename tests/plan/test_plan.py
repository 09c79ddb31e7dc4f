from pathlib import Path
from unittest.mock import patch

import pytest
from builders import result

from steadybench.model.errors import InputError
from steadybench.model.plan import Checkout, Request
from steadybench.model.progress import Progress
from steadybench.model.run import Commit
from steadybench.plan.planning import plans_for
from steadybench.suites.config import load_config

CONFIG = """
[[benchmark]]
name = "copy {n}"
command = "{runtime}/copy {n}"
matrix.n = [1, 2]
env = { QUEUE = "in-order", HOME_OF = "{runtime}" }

[[benchmark]]
name = "several"
command = "true"
format = "jsonl"
cwd = "{runtime}/out"

[variant.built]
sycl = "{runtime}"
env = { QUEUE = "{runtime}/queue" }

[source.runtime]
git = "."
"""


def plan(variant=None, checkouts=None, **request):
    Path("steadybench.toml").write_text(CONFIG)
    config = load_config(None)
    with patch("steadybench.plan.sources.checkouts_for", return_value=checkouts or {}):
        return plans_for(config, Request(**request), [config.variant(variant)], Progress())[0]


def test_a_sources_checkout_fills_commands_paths_and_variables(tmp_path):
    built = plan("built", {"runtime": Checkout(path=tmp_path, commit=Commit(hash="abc"))})
    copy, _, several = built.benchmarks
    assert copy.launch.command == (f"{tmp_path}/copy", "1")
    assert copy.launch.env == {"QUEUE": f"{tmp_path}/queue", "HOME_OF": str(tmp_path)}
    assert (several.launch.cwd, built.variant.sycl) == (f"{tmp_path}/out", tmp_path)


def test_listing_needs_no_checkout():
    assert plan("built", listing=True).benchmarks[0].launch.command[0] == "{runtime}/copy"


def test_a_filter_matches_names_or_else_printed_labels():
    assert [(b.name, b.interpretation.keep) for b in plan(filter="y 2").benchmarks] == [
        ("copy 2", None),
        ("several", "y 2"),
    ]
    assert [(b.name, b.interpretation.keep) for b in plan(filter="sev").benchmarks] == [
        ("several", None)
    ]


def test_what_was_left_out_is_not_expected_but_what_was_lost_is():
    expects = plan().selection.test()
    assert expects(result("removed from the config", 1, suite="config"))
    assert not expects(result("host malloc", 1, suite="builtin"))
    assert not plan(suites=("Several",)).selection.test()(result("copy 1", 1, suite="config"))


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"suites": ("severl",)}, "unknown suite 'severl'; did you mean 'several'"),
        ({"preset": "Minimum"}, "did you mean 'Minimal'"),
        ({"suites": ("config",), "filter": "paste"}, "no benchmark matches --filter 'paste'"),
    ],
)
def test_bad_choices(choice, message):
    with pytest.raises(InputError, match=message):
        plan(**choice)
