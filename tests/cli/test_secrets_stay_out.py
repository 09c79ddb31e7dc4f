"""No secret is stored or shown, though the program gets it."""

import json
from pathlib import Path

import builders
import pytest
from repositories import git

from steadybench.store.folder import Store

SECRET, ROTATED = "s3cr3tvalue9", "an0therone77"
TIMED = """
[[benchmark]]
name = "get"
command = ["sh", "-c", "echo $HF_TOKEN >> got; echo time: 5 ns", "sh", {arguments}]
format = "regex"
pattern = 'time: (\\S+) (\\S+)'
"""


def configure(text):
    Path("steadybench.toml").write_text(text)


def failing(script, *arguments):
    command = json.dumps(["sh", "-c", f"{script}; exit 1", "sh", *arguments])
    configure(f'[[benchmark]]\nname = "get"\ncommand = {command}\n')


def leaks(*outcomes, secret=SECRET):
    """Where the secret is, but for the user's own files."""
    files = (path for path in Path().glob("*/**/*") if path.is_file() and path.parts[0] != "own")
    places = [str(path) for path in files if secret.encode() in path.read_bytes()]
    return places + [text for one in outcomes for text in (one.out, one.err) if secret in text]


@pytest.mark.parametrize("style", ["text", "markdown", "json", "csv"])
def test_a_variable_reaches_the_program_and_nothing_else(cli, style):
    failing("echo $HF_TOKEN | tee got")
    variables = ("--env", f"HF_TOKEN={SECRET}", "--env", "MAX_TOKENS=128")
    run = cli("run", *variables, "--verbose", "--format", style)
    assert Path("got").read_text() == f"{SECRET}\n"
    assert "HF_TOKEN=***" in run.err and "MAX_TOKENS=128" in run.err
    assert leaks(run, cli("dashboard", "--output-dir", "site")) == []


def test_an_inherited_variable_is_masked_where_the_tail_of_output_cuts_it(cli, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", SECRET)
    failing("printf $GH_TOKEN; head -c 3993 /dev/zero | tr '\\0' .")
    run = cli("run", "--format", "json")
    assert run.json["results"][0]["output"].startswith("***...")
    assert leaks(run, secret=SECRET[-7:]) == []


def test_an_argument_is_masked_in_a_reason_and_a_listing(cli):
    script = """echo '{"label": "get", "error": "'$2' is wrong"}'"""
    command = json.dumps(["sh", "-c", script, "sh", "--password", SECRET])
    configure(f'[[benchmark]]\nname = "get"\ncommand = {command}\nformat = "jsonl"\n')
    run = cli("run", "--format", "json")
    assert run.json["results"][0]["reason"] == "*** is wrong"
    assert leaks(run, cli("run", "--list", "--format", "json")) == []


def test_a_serving_programs_error_is_masked(cli):
    script = """echo '[{"label": "k"}]'; while read r; do echo '{"error": "'$API_KEY'?"}'; done"""
    command = json.dumps(["sh", "-c", script])
    configure(f'[[benchmark]]\nname = "get"\ncommand = {command}\nformat = "serve"\n')
    run = cli("run", "--env", f"API_KEY={SECRET}", "--format", "json")
    assert run.json["results"][0]["reason"] == "***?" and leaks(run) == []


def test_a_variants_value_is_masked_wherever_it_is_filled_in(cli):
    failing("echo $1 | tee got", "{token}")
    configure(Path("steadybench.toml").read_text() + f'[variant.a]\nvars.token = "{SECRET}"\n')
    run = cli("run", "--variant", "a", "--verbose")
    assert Path("got").read_text() == f"{SECRET}\n" and leaks(run) == []


def test_a_rotated_token_keeps_its_history_and_another_size_does_not(cli):
    def row(token, size):
        configure(TIMED.format(arguments=f'"--token={token}", "--key-size={size}"'))
        run = cli("run", "--save", "night", "--env", f"HF_TOKEN={token}", "--format", "json")
        return next(iter(run.json.get("rows", ())), None), run.out

    row(SECRET, 1)
    rotated, report = row(ROTATED, 1)
    assert rotated["change"] == 0 and "→" not in json.dumps(json.loads(report), ensure_ascii=False)
    assert row(ROTATED, 2)[0]["verdict"] == "incomparable"


def sweep(name, values):
    cases = ", ".join(f'{{ k = "{k}", v = {v} }}' for k, v in values.items())
    configure(
        f'[[benchmark]]\nname = "{name}"\ncommand = ["echo", "{{v}} us", "{name.split()[1]}"]\n'
        f"format = 'regex'\npattern = '(\\d+) (us)'\nmatrix.c = [{cases}]\n"
    )


@pytest.mark.parametrize("name", ["sort by_key={k}", "get --password={k}"])
def test_neither_a_filter_nor_the_order_joins_two_series(cli, name):
    sweep(name, {"string": 100, "float": 300})
    cli("run", "--save", "n")
    sweep(name, {"float": 300, "string": 100})
    for flags, levels in ((["--filter", "float"], [300]), ([], [100, 300])):
        rows = cli("run", "--save", "n", *flags, "--format", "json").json["rows"]
        assert sorted((row["base"], row["new"]) for row in rows) == [(v, v) for v in levels]
        assert all(("***" in row["label"]) == ("password" in name) for row in rows)


def test_the_series_of_an_older_store_stay_apart_and_go_on(cli):
    name, levels = "get --password={k}", {SECRET: 100, ROTATED: 300}
    sweep(name, levels)
    cli("run", "--save", "old")
    [file] = Path(".steadybench/runs/old").iterdir()
    stored = json.loads(file.read_text())
    for one, secret in zip(stored["results"], levels, strict=True):
        one["label"] = name.format(k=secret)
    file.write_text(json.dumps(stored | {"format": 1}))
    rows = cli("run", "--save", "old", "--format", "json").json["rows"]
    assert sorted((row["base"], row["new"]) for row in rows) == [(100, 100), (300, 300)]


def test_a_benchmark_with_a_secret_in_its_name_is_measured_again(cli):
    config = TIMED.format(arguments='""').replace('"get"', f'"get --token={SECRET}"')
    configure(config.replace("time: 5", "time: $(cat level)"))
    for level in "5559":
        Path("level").write_text(level)
        run = cli("run", "--format", "json")
    assert run.json["results"][0]["measurements"] == [9, 9] and leaks(run) == []


@pytest.mark.parametrize("name", ["MODEL_KEY", "DB_PASSWORD"])
def test_the_readers_variables_change_no_series_and_no_cache(cli, monkeypatch, name):
    store = Store(Path(".steadybench"))
    for day in range(56):
        value = (100 if day < 14 else 120) + day % 3 * 0.1
        store.save(builders.run(builders.result("gemm llama3-8b", value), day=day))
    with monkeypatch.context() as reader:
        reader.setenv(name, "llama3-8b")
        under = cli("status", "main", "--format", "json").json
    assert under == cli("status", "main", "--format", "json").json
    assert "1 still open" in (shown := cli("status", "main").out) and "gemm llama3-8b" in shown


def test_an_inherited_secret_under_a_harmless_name_is_not_stored(cli, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", SECRET)
    configure(TIMED.format(arguments=f'"-p", "{SECRET}"'))
    outcomes = [
        cli("run", "--env", f"FOO={SECRET}", "--verbose", "--format", "json"),
        cli("ab", "--new-env", f"FOO={SECRET}", "--max-pairs", 3, "--format", "json"),
        cli("time", f"true -p {SECRET}", "true", "--runs", 3, "--save", "t", "--format", "json"),
    ]
    assert all(one.json["name"] for one in outcomes) and leaks(*outcomes) == []


def test_a_timed_parameter_that_is_a_secret_leaves_each_command_its_name(cli):
    commands = ("true a --token {t}", "true b --token {t}")
    timed = cli("time", "-L", "t", SECRET, *commands, "--runs", 3, "--format", "json")
    assert [row["label"][:-8] for row in timed.json["rows"]] == ["true b --token *** #"]
    assert leaks(timed) == []


def test_sides_that_differ_only_in_a_secret_say_so(cli):
    configure(TIMED.format(arguments='""'))
    sides = ("--base-env", f"HF_TOKEN={SECRET}", "--new-env", f"HF_TOKEN={ROTATED}")
    ab = cli("ab", *sides, "--max-pairs", 3)
    assert "HF_TOKEN: *** → ***" in ab.out and "nothing differs" not in ab.out
    assert set(Path("got").read_text().split()) == {SECRET, ROTATED}
    assert leaks(ab) == leaks(ab, secret=ROTATED) == []


def test_commands_that_differ_only_in_a_secret_stay_apart(cli):
    commands = [f"true --token={token}" for token in (SECRET, ROTATED, "third")]
    timed = cli("time", *commands, "--runs", 3, "--save", "t")
    shown = cli("show", "t", "--format", "json")
    labels = [row["label"] for row in shown.json["rows"]]
    assert len(set(labels)) == 2 and all(label in timed.out for label in labels)
    assert leaks(timed, shown) == leaks(timed, shown, secret=ROTATED) == []


def test_a_reference_keeps_its_pin_over_a_rotation_and_is_bridged_with_the_real_value(cli):
    def pin(token, build):
        variant = f'[variant.old]\nenv = {{ HF_TOKEN = "{token}", BUILD = "{build}" }}\n'
        configure(TIMED.format(arguments='""') + variant)
        Path("got").write_text("")
        run = cli("run", "--reference", "old")
        assert leaks(run, secret=token) == []
        latest = max(Path(".steadybench/runs/local").iterdir())
        return json.loads(latest.read_text())["reference"]["id"], run.out

    assert pin(SECRET, 1)[0] == pin(ROTATED, 1)[0]
    assert "measured against the one before" in pin(ROTATED, 2)[1]
    assert set(Path("got").read_text().split()) == {ROTATED}


def test_an_error_message_is_masked(cli):
    refused = cli("time", f"get --token={SECRET} | wc")
    assert refused.code == 2 and "--token=***" in refused.err


OLD_RUN = {
    "format": 1,
    "name": "old",
    "date": "2025-03-01T00:00:00Z",
    "machine": "rig",
    "id": "a",
    "results": [
        {"suite": "s", "label": "ok", "value": 1, "unit": "s", "output": f"API_KEY={SECRET}"},
    ],
}
FAILED = {"suite": "s", "label": "bad", "status": "failed", "reason": "exit status 1"}


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"env": {"HF_TOKEN": SECRET}},
        {"reference": {"name": "v1", "id": "1", "variant": {"env": {"HF_TOKEN": SECRET}}}},
        {"results": [FAILED | {"command": ["get", "--password", SECRET], "output": SECRET}]},
        {"results": [FAILED | {"output": f"cannot reach https://me:{SECRET}@example.org"}]},
    ],
    ids=["output", "variable", "pin", "argument", "address"],
)
def test_an_older_run_is_masked_as_it_is_shown_and_published(cli, fields):
    file = Path("own/runs/old/run.json")
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(OLD_RUN | fields))
    git(Path(), "init", "--quiet", "--bare", "history.git")
    outcomes = [
        cli(*command, "--results-dir", "own")
        for command in (
            ("show", "old", "--format", "json"),
            ("show", "old", "--format", "markdown"),
            ("dashboard", "--output-dir", "site"),
            ("export", "--output-dir", "exported"),
            ("publish", "--remote", "history.git"),
        )
    ]
    cli("list", "--remote", "history.git", "--results-dir", "elsewhere")
    assert Path("elsewhere/runs/old/run.json").exists()
    assert leaks(*outcomes) == []
    assert SECRET in file.read_text()


def test_an_import_is_masked(cli):
    result = {"label": "get", "value": 1, "unit": "s", "env": {"HF_TOKEN": SECRET}}
    Path("upstream.json").write_text(json.dumps({"results": [result]}))
    imported = cli("import", "upstream.json", "--from", "upstream", "--save", "x")
    assert imported.code == 0 and leaks(imported) == []


@pytest.fixture
def repository():
    git(Path(), "init", "--quiet", "own")
    git(Path("own"), "commit", "--quiet", "--allow-empty", "-m", "First")
    git(Path("own"), "remote", "add", "origin", f"https://me:{SECRET}@example.invalid/a/b.git")
    return Path("own").resolve()


def test_neither_a_checkout_nor_its_build_log_keeps_a_secret(cli, repository, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", SECRET)
    source = '[source.lib]\ngit = "own"\nbuild = [["sh", "-c", "echo got $GH_TOKEN; exit 1"]]\n'
    configure(TIMED.format(arguments='"{lib}"') + source)
    run = cli("run", "--ref", "HEAD")
    assert "got ***" in run.err and leaks(run) == []
    assert Path("cache/steadybench").stat().st_mode & 0o777 == 0o700
