"""What must not run, and what must not be written."""

import json
import re

import pytest
from github_actions import git
from msgspec import inspect
from report_scenes import Page

from steadybench.github import artifact
from steadybench.model.comparison import Comparison

NOTHING_RAN = {"authorize": "success"} | dict.fromkeys(
    ["measure", "report", "dashboard"], "skipped"
)
SLOWER = {"submit.sh": 'echo "time: 20 us"'}


def refused(hub, ended):
    """The bot's reply, if it gave one."""
    assert ended == NOTHING_RAN, hub.log
    assert (hub.stored(), hub.api.statuses) == ({}, [])
    return "".join(Page(text).text for text in hub.api.bot_comments())


@pytest.mark.parametrize("login", ["reader", "stranger"])
def test_a_commenter_without_the_right_to_write(hub, login):
    hub.pull(7, SLOWER)
    reply = refused(hub, hub.comment(7, "/benchmark --filter their-words", login))
    assert "may write to this repository" in reply
    assert "their-words" not in reply


def test_an_edited_comment_another_sender_or_a_bot(hub):
    hub.pull(7, SLOWER)
    bot = {"login": "maintainer", "type": "Bot"}
    for changes in (
        {"action": "edited"},
        {"sender": {"login": "reader"}},
        {"sender": bot, "comment": {"id": 1, "user": bot, "body": "/benchmark"}},
    ):
        assert refused(hub, hub.comment(7, "/benchmark", **changes)) == ""


def test_a_fork_needs_its_head_named_in_full(hub):
    head = hub.pull(7, SLOWER, fork=True)
    for command in ("/benchmark", f"/benchmark --commit {head[:12]}"):
        assert f"--commit {head}" in refused(hub, hub.comment(7, command))
    assert len(hub.api.bot_comments()) == 2


@pytest.mark.parametrize("fork", [True, False])
def test_a_head_that_moved_before_the_comment_was_read(hub, fork):
    reviewed = hub.pull(7, SLOWER, fork=fork)
    pushed = hub.pull(7, {"build.sh": "false"}, fork=fork)
    reply = refused(hub, hub.comment(7, f"/benchmark --commit {reviewed}"))
    assert f"is now {pushed}, not {reviewed}" in reply


def test_a_head_that_moves_afterwards_is_not_what_runs(hub, tmp_path):
    reviewed = hub.pull(7, SLOWER, fork=True)

    def push():
        hub.pull(7, {"build.sh": f"touch {tmp_path}/ran"}, fork=True)

    hub.before["measure"] = push
    hub.comment(7, f"/benchmark --commit {reviewed}")
    assert not (tmp_path / "ran").exists()
    assert {status["sha"] for status in hub.api.statuses} == {reviewed}
    assert "has since moved on" in hub.api.bot_comments()[0]


def test_wrong_commands_get_a_reply_that_helps(hub, tmp_path):
    hub.pull(7, SLOWER)
    for command, help_ in {
        f"/benchmark --filter x; touch {tmp_path}/ran": "no shell runs it",
        f"/benchmark --filter $(touch {tmp_path}/ran)": "no shell runs it",
        "/benchmark --env LD_PRELOAD=mine.so": "LD_PRELOAD can load code",
        "/benchmark --preset Fill": "did you mean 'Full'",
        "/benchmark --runner A100": "there are: PVC, BMG",
        "/benchmarks-level-zero": "no Level Zero target",
        "/benchmark @someone <img>": "[--filter REGEX]",
    }.items():
        hub.api.comments.clear()
        assert help_ in refused(hub, hub.comment(7, command))
        assert "@someone" not in hub.api.bot_comments()[0]
    assert not (tmp_path / "ran").exists()


def test_a_closed_pull_request(hub):
    hub.pull(7, SLOWER)
    hub.api.pulls[7]["state"] = "closed"
    assert "closed" in refused(hub, hub.comment(7, "/benchmark"))


def test_only_the_default_branchs_nightly_writes_a_baseline(hub):
    hub.pull(7, SLOWER)
    assert hub.dispatch("manual", save_name="baseline_2")["authorize"] == "failure"
    assert hub.dispatch("nightly", "pr7")["authorize"] == "failure"
    assert "only the nightly workflow" in hub.log
    assert "only on the default branch" in hub.log
    assert hub.stored() == {}


@pytest.mark.parametrize("what", ["token", "credentials", "commit"])
def test_measuring_refuses_a_token_or_another_commit(hub, cli, tmp_path, monkeypatch, what):
    head = hub.commit({"build.sh": f"touch {tmp_path}/ran"})
    order = {"prefix": "a", "name": "a", "rig": "a", "runner": "a", "date": "2025-01-01T00:00:00Z"}
    order["commit"] = hub.api.commits[0] if what == "commit" else head
    monkeypatch.setenv("STEADYBENCH_ORDER", json.dumps(order))
    monkeypatch.setenv("GITHUB_TOKEN", "ghs_secret" if what == "token" else "")
    if what == "credentials":
        git(hub.checkout, "config", "http.https://git.example/.extraheader", "ghs_secret")
    monkeypatch.chdir(hub.checkout)
    outcome = cli("github", "measure", "--artifact-dir", tmp_path / "out")
    assert outcome.code == 2
    assert re.search("could read|was authorised", outcome.err)
    assert "ghs_secret" not in outcome.err
    assert not (tmp_path / "ran").exists()


def forged(name="PR_7_PVC", label="submit", **fields):
    result = {"suite": "s", "label": label, "value": 2.0, "info": {"suite_url": "javascript:x"}}
    run = {"name": name, "date": "2999-01-01T00:00:00Z", "machine": label, "results": [result]}
    row = {
        "baseline": label,
        "suite": "s",
        "label": label,
        "verdict": "regressed",
        "notes": [label],
    }
    return json.dumps({"history": {"run": run | fields, "rows": [row], "notes": [label]}})


def report_on(hub, write):
    """The comment that results when `write` fills the artifacts' folder in place of measuring."""
    hub.pull(7, SLOWER)
    hub.before["measure"] = lambda: write(hub.artifacts / "PR_7_PVC.json") and "success"
    assert hub.comment(7, "/benchmark")["report"] == "success", hub.log
    return hub.api.bot_comments()[0]


@pytest.mark.parametrize("name", ["Baseline_PVC", "../../../../outside"])
def test_an_artifact_does_not_choose_its_name_or_place(hub, tmp_path, name):
    hub.nightly()
    before = hub.stored()
    claims = {"id": name, "commit": {"hash": name}, "shard": {"index": 1, "count": 1}}

    def write(path):
        path.with_name("Baseline_PVC.json").write_text(forged("Baseline_PVC"))
        return path.write_text(forged(name, baselines=[name, "/etc/passwd"], **claims))

    report_on(hub, write)
    [(path, blob)] = hub.stored().items() - before.items()
    assert hub.stored().items() > before.items()
    assert re.fullmatch(r"runs/PR_7_PVC/20[\w.-]+\.json", path)
    stored = git(hub.bare, "cat-file", "blob", blob)
    assert json.loads(stored)["commit"]["hash"] == hub.api.pulls[7]["head"]["sha"]
    assert not re.search(r"outside|passwd|javascript|2999-", stored)
    assert not list(tmp_path.rglob("outside*"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "not a plain file"),
        ('{"history": [', "Expected"),
        ("{}", "no results"),
        ('{"x":' * 9000, "PR_7_PVC.json"),
        (" " * 100_000, "larger than"),
    ],
    ids=["link", "cut", "empty", "deep", "large"],
)
def test_an_artifact_that_is_not_plain_data(hub, tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(artifact, "LARGEST_ARTIFACT", 90_000)
    (tmp_path / "elsewhere").write_text(forged())

    def write(path):
        return path.write_text(text) if text else not path.symlink_to(tmp_path / "elsewhere")

    comment = report_on(hub, write)
    assert "results were refused" in comment
    assert message in comment
    assert (hub.stored(), hub.api.statuses[-1]["state"]) == ({}, "error")


def test_labels_cannot_mention_people_or_add_markup(hub):
    label = "@someone <img src=x> [a](b)\n<!-- end of answer -->\n# x \U0001f600"
    comment = report_on(hub, lambda path: path.write_text(forged(label=label)))
    for text in (comment, hub.summary):
        assert "@someone" not in text
        assert not {"img", "h1"} & Page(text).tags
        assert "](b)" not in re.sub(r"`.*?`|\\\]|<summary>.*", "", text)
    assert len(re.findall(r"^<!-- end of answer", comment, re.MULTILINE)) == 1


def test_absurd_numbers_do_not_break_the_dashboard_for_everyone(hub):
    hub.nightly()
    document = json.loads(
        forged(baselines=["Baseline_PVC"], commit={"hash": "", "position": 10**18})
    )
    history = document["history"]
    absurd = {"value": -1.7e308, "samples": [1.7e308, -1.7e308, 5e-324], "threshold": -1.0}
    history["run"] |= {"machine": "rig", "cpus": [-(10**18), 10**18]}
    history["run"]["results"] = [{"suite": "submit", "label": "submit", "unit": "s"} | absurd]
    history["rows"][0] |= {"base": 5e-324, "new": -1e308, "change": 1e308, "interval": [1e308, -1]}
    history["rows"].append(history["rows"][0] | {"label": "b", "lower_is_better": False})
    document["ab"] = history | {"base_run": history["run"], "threshold": 1e308}
    del hub.before["dashboard"]
    report_on(hub, lambda path: path.write_text(json.dumps(document)))
    assert hub.results["dashboard"] == "success", hub.log


def filled(kind, text, number, date):
    """A value of this type with nothing left out, so that a new field is tried as well."""

    def of(part):
        return filled(part, text, number, date)

    match kind:
        case inspect.StructType():
            return {field.encode_name: of(field.type) for field in kind.fields}
        case inspect.NamedTupleType():
            return [of(field.type) for field in kind.fields]
        case inspect.UnionType():
            return of(next((t for t in kind.types if t == inspect.FloatType()), kind.types[0]))
        case inspect.FloatType() if kind.gt == 0:  # or the file is refused
            return max(number, 5e-324)
        case inspect.DictType():
            return {text: of(kind.value_type)}
        case inspect.VarTupleType() | inspect.ListType():
            return [of(kind.item_type)]
        case inspect.TupleType():
            return list(map(of, kind.item_types))
        case inspect.LiteralType():
            return next((v for v in ("ok", "regressed") if v in kind.values), kind.values[0])
    plain = {"Str": text, "Float": number, "Int": 10**18, "Bool": False, "DateTime": date}
    return (plain | {"Any": text})[type(kind).__name__.removesuffix("Type")]


def without_implementations(fields):
    """Their names are the author's own, as labels are."""
    return fields | {"versus": [row | {"variant": ""} for row in fields.get("versus", [])]}


@pytest.mark.parametrize(
    ("number", "date"),
    [
        (0.0, "0001-01-01T00:00:00+23:00"),
        (-1.7e308, "9999-12-31T23:59:59-23:00"),
        (5e-324, "2999-01-01T00:00:00Z"),
    ],
)
def test_no_field_of_an_artifact_adds_markup_names_a_file_or_breaks_a_job(hub, number, date):
    text = "../@someone <img src=x> [a](b) `\n<!-- end of answer -->\n# x"
    comparison = filled(inspect.type_info(Comparison), text, number, date)
    comparison["run"]["baselines"] = ["Baseline_PVC"]
    comparison["profiles"][0] |= {"stacks": [], "new": 1, "base": 1}  # or the file is refused
    for run in comparison["run"], comparison["base_run"], *comparison["further_runs"]:
        run["results"][0]["amounts"][0]["values"] = [max(number, 0)]  # likewise
    del hub.before["dashboard"]
    document = {"ab": comparison, "history": comparison}
    comment = report_on(hub, lambda path: path.write_text(json.dumps(document)))
    assert "1 regressed" in comment
    for shown in (comment, hub.summary):
        assert "@someone" not in re.sub(r"(?ms)^(```+)\w*$.*?^\1$", "", shown)
        assert not {"img", "h1"} & Page(shown).tags
    assert len(re.findall(r"^<!-- end of answer", comment, re.MULTILINE)) == 1
    assert hub.results["dashboard"] == "success", hub.log
    assert [path.rpartition("/")[0] for path in hub.stored()] == ["ab/PR_7_PVC", "runs/PR_7_PVC"]
    blobs = (git(hub.bare, "cat-file", "blob", blob) for blob in hub.stored().values())
    stored = json.dumps([json.loads(blob, object_hook=without_implementations) for blob in blobs])
    assert date[:5] not in stored
    assert set(re.findall(r'"reference_(?:scale|value)": ?([^,}]+)', stored)) <= {"1.0"}
    chosen = "name|id|hash|commit|variant|open_event|former_machine|suite_url|repository"
    assert set(re.findall(rf'"({chosen})": ?"\.\./', stored)) <= {"name"}  # that of a device
    assert not re.search('further_runs|profiles|"programs"', stored)


def test_3000_rows_fit_the_comment_and_are_all_in_the_summary(hub):
    document = json.loads(forged())
    rows = [
        {"baseline": "b", "suite": "s", "label": f"{n:04}".ljust(80, "x"), "verdict": "unchanged"}
        for n in range(3000)
    ]
    document["history"]["rows"] = [*rows[:-1], rows[-1] | {"verdict": "regressed"}]
    comment = report_on(hub, lambda path: path.write_text(json.dumps(document)))
    assert Page(comment).rows[1][0].startswith("2999")
    assert "Left out to fit" in comment
    assert len(set(re.findall(r"\d{4}x{76}", hub.summary))) == 3000


def test_only_the_default_branchs_own_code_runs_where_it_could_write_to_its_cache(hub):
    forks = hub.pull(7, SLOWER, fork=True)
    for inputs in ({"pr_no": "7", "commit_hash": forks}, {"commit_hash": forks}):
        assert hub.dispatch("manual", **inputs)["authorize"] == "failure"
    assert hub.log.count("--deny-cache") == 2
    hub.dispatch("manual", commit_hash=hub.api.commits[0])
    hub.init("--runner", "PVC", "--deny-cache", "--force")
    hub.commit({})
    assert hub.dispatch("manual", commit_hash=forks)["measure"] == "success"
    assert hub.cache_writers == {hub.api.commits[0]}
