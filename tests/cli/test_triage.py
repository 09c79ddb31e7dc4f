"""`status`, `history`, `list NAME`, `show EVENT` and `--since`."""

import csv
import io
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from builders import START, failed, result, run
from report_scenes import Page
from scripted import configure, shell

from steadybench.store.folder import Store
from steadybench.store.nightly import nightly_names
from steadybench.tasks.history import cached_changes

NIGHTS = 30
TODAY = (datetime.now(UTC) - timedelta(hours=2) - START) / timedelta(days=1)


def night(number, *results, **fields):
    """Night 29 was two hours ago."""
    date = START + timedelta(days=TODAY - (NIGHTS - 1 - number))
    return run(*results, day=number, date=date, **fields)


@pytest.fixture
def store():
    return Store(Path(".steadybench"))


@pytest.fixture
def history(store):
    for n in range(NIGHTS):
        last = n == NIGHTS - 1
        results = [
            result("submit", 990 if last else 22),
            result("copy", 15 if n >= 10 else 10),
            result("fill", 5 if n >= 24 else 8),
            failed("graph", "aborted") if last else result("graph", 3),
        ]
        store.save(night(n, *results))
        store.save(night(n, result("submit", 24 if last else 20), name="arc"))
    store.save(night(NIGHTS - 1, result("submit", 1e6), name="PR_1", baselines=("main",)))


def test_status_leads_with_the_worst_news_and_says_what_goes_further(cli, history):
    outcome = cli("status")
    first, *rest = outcome.out.splitlines()
    assert outcome.code == 0
    assert first.startswith(
        "2 new regressions, the worst 45.0x slower (22 to 990 us) in main: submit."
    )
    assert "1 still open, 0 inconclusive, 1 failed or missing" in first
    assert rest[1].startswith("main: last run 2 hours ago (")
    for words in ("New in 0000028..0000029", "graph: aborted", "steadybench compare main main"):
        assert words in outcome.out
    [still_open] = [line.split() for line in rest if line.endswith("copy")]
    assert still_open[:4] == ["1.50x", "slower", "19", "days"]
    assert "regressed      10     15" in cli("show", still_open[4]).out


def test_status_says_the_same_in_every_format(cli, history):
    names = cli("status", "--format", "json").json["names"]
    assert [one["name"] for one in names] == ["main", "arc"]
    found = {k: [row["label"] for row in names[0][k]] for k in ("regressed", "open", "broken")}
    assert found == {"regressed": ["submit"], "open": ["copy"], "broken": ["graph"]}
    lines = csv.DictReader(io.StringIO(cli("status", "main", "--format", "csv").out))
    states = {line["label"]: line["state"] for line in lines}
    assert states == {"submit": "regressed", "copy": "open", "graph": "failed"}
    rows = Page(cli("status", "--format", "markdown").out).rows
    assert (rows[1][0], rows[1][-1]) == ("45.0x slower", "submit")


@pytest.mark.parametrize("names", [1, 4, 25])
def test_status_fits_a_screen_however_much_broke(cli, store, names):
    for name in range(names):
        for n in range(2):
            results = (result(f"case {k}", 10 + n * (100 + k)) for k in range(60))
            store.save(run(*results, day=n, name=f"nightly{name}"))
    text = cli("status").out
    assert len(text.splitlines()) < 40
    assert text.count(", overdue") == names
    assert "case 59" in text.partition("\n")[0]
    assert "case 0\n" in cli("status", "nightly0", "--full").out


def test_status_does_not_pass_an_unread_or_unjudged_run_as_good(cli, store):
    paths = [store.path_of(store.save(night(n, result("a", 1)))) for n in range(2)]
    paths[-1].write_text("{")
    text = cli("status").out
    assert text.startswith("Nothing was judged.")
    assert "its newest file cannot be read" in text


def test_a_name_that_measured_nothing_or_stopped_is_in_the_first_line(cli, store):
    for n in range(NIGHTS - 8, NIGHTS):
        both = [result("a", 1), result("b", 1)]
        store.save(night(n, *both))
        store.save(night(n, *both * (n < NIGHTS - 1), name="empty"))
        store.save(night(n - 10, *both, name="stopped"))
    first, _, health, *rest = cli("status").out.splitlines()
    assert first.startswith("Nothing was measured in empty. No new regression.")
    assert first.endswith("The next run is overdue in stopped.")
    assert health.startswith("empty: ")
    assert ["missing", "2", "of", "suite"] in map(str.split, rest)


@pytest.mark.parametrize(("absent", "gone"), [(1, 0), (2, 1), (8, 1), (9, 0)])
def test_what_went_missing_is_counted_for_a_week(cli, store, absent, gone):
    for n in range(12):
        store.save(night(n, result("a", 1), *[result("b", 1)] * (n < 12 - absent)))
    assert ("1 gone in recent runs" in cli("status").out) == gone
    assert "gone" not in cli("status", "--filter", "a").out


def test_each_line_names_the_event_that_holds_its_change(cli, store):
    for n in range(NIGHTS):
        small = 10 if n < 8 else 11
        new, old = small * (45 if n == NIGHTS - 1 else 1), small * (3 if n >= 18 else 1)
        store.save(night(n, result("new", new), result("old", old)))
    [standing] = cli("status", "--format", "json").json["names"]
    for rows, size in ((standing["regressed"], 44), (standing["open"], 2)):
        [change] = cli("show", rows[0]["open_event"], "--format", "json").json["changes"]
        assert change["change"] == pytest.approx(size)
        assert rows[0]["open_since"]["commit"] == "0000008"


def test_status_does_not_work_out_again_what_run_has_found(cli, monkeypatch):
    configure(shell("a", "cat value"))
    for value in (10, 10, 10, 20):
        Path("value").write_text(f"time: {value} ms")
        cli("run", "--results-dir", Path(".steadybench").absolute())
    monkeypatch.setattr(
        cached_changes, "find_changes", lambda *given, **named: pytest.fail("again")
    )
    [standing] = cli("status", "--format", "json").json["names"]
    assert standing["regressed"][0]["open_change"] == pytest.approx(1)


def test_experiments_are_not_nightly(store):
    runs = {"long": 12, "young": 7, "PR_1": 2, "Baseline_old": 1}
    for name, count in runs.items():
        for day in range(count):
            store.save(run(day=day, name=name))
    store.save(run(name="release"))
    for day in range(11):
        store.save(run(day=day, name="experiment", baselines=("release@abcd",)))
    assert nightly_names(store) == ["Baseline_old", "long", "release", "young"]


def test_history_plots_each_series_and_names_its_changes(cli, history):
    text = cli("history", "^(copy|submit)$").out
    assert "▁" * 10 + "█" * 20 in text
    assert "▁" * 29 + "█" in text
    assert "regressed 1.50x slower in 0000009..0000010" in text
    assert "PR_1" not in text
    [series] = cli("history", "fill", "--since", "7d", "--format", "json").json["series"]
    assert [point["value"] for point in series["points"]] == [8] + [5] * 6
    assert [change["verdict"] for change in series["changes"]] == ["improved"]
    assert len(cli("history", "submit", "PR_1", "--format", "csv").out.splitlines()) == 2
    assert len(Page(cli("history", "submit", "--format", "markdown").out).rows) == 3


def test_list_names_each_run_so_that_show_finds_it(cli, history):
    runs = cli("list", "main", "--since", "2d", "--format", "json").json["runs"]
    assert [(one["measured"], one["failed"]) for one in runs] == [(4, 0), (3, 1)]
    for which in (runs[0]["id"], runs[0]["date"][:10], runs[0]["date"][:16]):
        assert cli("show", f"main@{which}", "--format", "json").json["id"] == "day28"


def test_since_takes_an_age_or_a_date(cli, history):
    def steps(since):
        found = cli("changes", "main", "--since", since, "--format", "json").json["changes"]
        return {c["label"]: c["unconfirmed"] for c in found if c["kind"] == "step"}

    assert steps("7d") == steps("1w") == {"submit": True, "fill": False}
    assert steps(f"{night(20).date:%Y-%m-%d}") == steps("7d")
    assert steps("2020-01-01").keys() == {"submit", "fill", "copy"}
    assert steps("1h") == {}


def test_bare_changes_leads_with_what_is_open_and_fits_two_screens(cli, store):
    for n in range(60):
        gains = (result(f"case {k}", 100 if n < 8 + k else 10) for k in range(44))
        store.save(run(*gains, result("slow", 10 if n < 5 else 11), day=n))
    text = cli("changes").out
    assert len(text.splitlines()) <= 80 < len(cli("changes", "--full").out.splitlines())
    assert text.index("slow") < text.index("case")


def test_a_suspect_is_marked(cli, history):
    assert "submit  [unconfirmed]" in cli("changes", "main").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["status", "mian"], "did you mean 'main'"),
        (["status", "--filter", "nothing"], "matches --filter"),
        (["status", "--results-dir", "absent"], "holds no runs"),
        (["history", "nothing"], "matches 'nothing'"),
        (["history", "("], "not a regular expression"),
        (["history", "a", "--since", "lately"], "an age such as 7d"),
        (["list", "mian"], "did you mean 'main'"),
        (["list", "--since", "2025-13-01"], "--since takes a time"),
        (["show", "12345678"], "there is no event"),
        (["show", "main", "--threshold", "0.1"], "goes with an event"),
    ],
)
def test_bad_input_gets_one_message(cli, store, arguments, message):
    store.save(run(result("a", 1)))
    outcome = cli(*arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_the_command_that_status_suggests_after_a_first_run_works(cli):
    Path("night.jsonl").write_text('{"label": "copy", "value": 10, "unit": "us"}')
    cli("import", "night.jsonl", "--from", "jsonl", "--save", "main")
    [line] = [line for line in cli("status").out.splitlines() if "every row" in line]
    assert cli(*line.partition("#")[0].split()[1:]).code == 0
