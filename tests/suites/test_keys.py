"""Keys of the config file are obeyed, or refused with their line."""

from pathlib import Path

import pytest

from steadybench.model.errors import InputError
from steadybench.suites.config import load_config

START = '[[benchmark]]\nname = "a {n}"\ncommand = "true {v}"\n'


def loaded(keys, top=""):
    Path("steadybench.toml").write_text(top + START + keys)
    return load_config(None).benchmarks


@pytest.mark.parametrize(
    ("limit", "parsed"),
    [
        ('"10 us"', (10, "us")),
        ('" 1.5e3µs"', (1500, "µs")),
        ("2", (2, "")),
        ('"{n} ms"', (3, "ms")),
    ],
)
def test_limits(limit, parsed):
    assert loaded(f"matrix.n = [3]\nlimit = {limit}")[0].criteria.limit == parsed


def test_metrics_and_their_default():
    def metrics(keys):
        return loaded(keys, 'metrics = ["median", "p99"]\n')[0].interpretation.metrics

    assert metrics("") == ("median", "p99")
    assert metrics('metric = "mean"') == ("mean",)
    assert metrics('metrics = ["max_rss", "min"]\nlimit = "1 GiB"') == ("max_rss", "min")
    assert metrics('format = "gromacs"') == ()


def test_a_matrix_keeps_the_types_of_its_values():
    found = loaded('matrix.n = [1, 2.5, true, "x", inf]')
    assert [one.parameters["n"] for one in found] == [1, 2.5, True, "x", "inf"]
    assert [type(one.parameters["n"]) for one in found[:3]] == [int, float, bool]
    assert ({one.sweep for one in found}, loaded("")[0].sweep) == ({"a {n}"}, "")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('limit = "10 GB/s"', "4: limit: 'GB/s' cannot be converted into the result's 's'"),
        ('limit = "1,000 us"', "4: limit takes a bound"),
        ('limit = "fast"', "4: limit takes a bound"),
        ("limit = nan", "4: limit takes a bound"),
        ('limit = "1 s"\nmetric = "max_rss"', "4: limit: 's' cannot be converted"),
        ('metrics = ["p99", "p99"]', "4: the metric 'p99' is named twice"),
        ('metric = "avg"', "4: .*'avg' cannot be chosen"),
        ("metrics = []", "4: metrics"),
        ('metric = "min"\nmetrics = ["max"]', "4: give metrics or metric"),
        ("max_drift = 1", "4: max_drift needs format"),
        ('columns.value = "ms"', "4: columns needs format"),
        ("[variant.x]\nvars.vv = 1", "5: vars: nothing uses {vv}; did you mean 'v'"),
        ("matrix.n = [1]\n[variant.x]\nvars.n = 1", "4: matrix: 'n' is also in a variant's vars"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(InputError, match=f"steadybench.toml:{message}"):
        loaded(keys)


def test_a_reference_names_a_variant():
    with pytest.raises(InputError, match=r"1: reference: .*did you mean 'pinned'"):
        loaded("[variant.pinned]", 'reference = "pined"\n')
