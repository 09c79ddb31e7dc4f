"""The report of `time`."""

import csv
import io

import pytest
from builders import failed, result, run
from msgspec import structs
from report_scenes import Page

from steadybench.model.comparison import Comparison, Row
from steadybench.report.render import render_comparison, render_run

MIB = 2**20


def timed(*commands, sizes=(None,)):
    """Each command takes its number in ms, times the size, and as many MiB."""

    def label(name, size):
        return f"{name} {size}" if size else name

    def swept(size):
        return {"parameters": {"n": size}, "sweep": "scan"} if size else {}

    sides = [
        run(
            *(
                result(label(name, n), ms * (n or 1) / 1e3, "s", max_rss=ms * MIB, **swept(n))
                for n in sizes
            ),
            variant=name,
        )
        for name, ms in commands
    ]
    rows = tuple(
        Row(
            baseline=commands[0][0],
            suite=new.suite,
            label=new.label,
            variant=side.variant,
            verdict="regressed" if new.value > old.value else "improved",
            unit="s",
            base=old.value,
            new=new.value,
            change=new.value / old.value - 1,
            **swept(n),
        )
        for side in sides[1:]
        for n, old, new in zip(sizes, sides[0].results, side.results, strict=True)
    )
    base, first, *further = sides
    return Comparison(
        run=first, base_run=base, further_runs=tuple(further), rows=rows, of_commands=True
    )


def table(comparison):
    lines = render_comparison(comparison, "text").split("\n\n")[2].splitlines()
    return [" ".join(line.split()) for line in lines]


def test_commands_stand_under_the_first_in_their_own_order():
    found = timed(("a", 4), ("b", 2), ("c", 40), ("d", 8))
    first_line = render_comparison(found, "text").partition("\n")[0]
    assert first_line == "2 regressed against a (1 improved). 4 measured, 0 failed, 0 missing."
    assert table(found) == [
        "verdict value spread ratio change memory command",
        "base 4 ms - 4.0 MiB a",
        "improved 2 ms - 0.50x 2.00x faster 2.0 MiB b",
        "regressed 40 ms - 10.00x 10.0x slower 40.0 MiB c",
        "regressed 8 ms - 2.00x 2.00x slower 8.0 MiB d",
    ]
    rows = Page(render_comparison(found, "markdown")).rows
    assert [row[:3] for row in rows[1:3]] == [["a", "base", "4 ms"], ["b", "improved", "2 ms"]]
    lines = csv.DictReader(io.StringIO(render_comparison(found, "csv")))
    assert [int(line["max_rss"]) // MIB for line in lines] == [2, 40, 8]


def test_a_scan_has_a_base_for_each_value_in_numeric_order_and_a_plot():
    found = timed(("a", 1), ("b", 2), sizes=(10, 9))
    assert [line.split("MiB ")[1] for line in table(found)[1:]] == ["a 9", "b 9", "a 10", "b 10"]
    assert "(over n;" not in render_comparison(found, "text")  # two values show no shape
    found = timed(("a", 1), ("b", 2), sizes=(10, 9, 8))
    assert "(over n; lower is better)" in render_comparison(found, "text")


@pytest.mark.parametrize("style", ["text", "markdown"])
def test_a_command_that_fails_is_the_only_one_that_failed(style):
    row = Row(baseline="a", suite="suite", label="b", variant="b", verdict="failed")
    base, new = run(failed("a"), variant="a"), run(result("b", 1), variant="b")
    text = render_comparison(
        Comparison(run=new, base_run=base, rows=(row,), of_commands=True), style
    )
    assert "1 measured, 1 failed" in text
    assert text.count("1 failed:") == 1


@pytest.mark.parametrize("style", ["text", "markdown"])
def test_memory_has_a_column_only_where_it_is_known(style):
    assert "3.0 MiB" in render_run(run(result("a", 1, max_rss=3 * MIB)), style)
    assert "memory" not in render_run(run(result("a", 1)), style).lower()


def test_a_commands_value_is_its_own_and_not_the_noisy_bases_times_the_change():
    found = timed(("true", 1), ("sleep", 12))
    rows = (structs.replace(found.rows[0], new=0.0085, change=7.5),)
    assert table(structs.replace(found, rows=rows))[2].startswith("regressed 12 ms")


def test_a_failure_of_both_sides_is_not_put_down_to_the_new_one():
    def report(old):
        base, new = run(old, variant="main"), run(failed("app"), variant="working tree")
        row = Row(baseline="main", suite="suite", label="app", verdict="failed")
        return render_comparison(Comparison(run=new, base_run=base, rows=(row,)), "text")

    assert "1 failed: both sides: " in report(failed("app"))
    assert "1 failed: side working tree: " in report(result("app", 1))
