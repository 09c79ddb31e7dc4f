import shlex
import time
from types import SimpleNamespace

import pytest

from steadybench.model import secrets
from steadybench.model.benchmark import Launch
from steadybench.model.errors import InputError
from steadybench.model.secrets import masked, unmasked

TOKEN = "Zq8vN3xT0pLw5RkY7bHc"


@pytest.fixture(autouse=True)
def _nothing_inherited(monkeypatch):
    """Not even the variable in which pytest names the test, with its parameters."""
    monkeypatch.setattr(secrets, "os", SimpleNamespace(environ={}))


@pytest.mark.parametrize(
    "name",
    [
        *("HF_TOKEN", "TOKEN", "GH_TOKEN_RO", "PGPASSWORD", "DB_PASS", "MYSQL_PWD", "apiKey"),
        *("AWS_SECRET_ACCESS_KEY", "OPENAI_API_KEY", "WANDB_KEY", "CI_JOB_TOKEN", "GITHUB_PAT"),
    ],
)
def test_a_secret_variable_is_masked(name):
    assert masked({name: "abc123"}) == {name: "***"}
    assert masked(f"{name}=abc123 ./bench") == f"{name}=*** ./bench"


@pytest.mark.parametrize(
    "pair",
    [
        *("TOKENIZERS_PARALLELISM=false", "MAX_TOKENS=128", "KEY_SIZE=2048", "EOS_TOKEN=128001"),
        *("TOKEN_FILE=token.txt", "USE_AUTH_TOKEN=true", "SORT_KEY=name", "PWD=/home/me", "KEY=k1"),
        *("SSH_AUTH_SOCK=agent.7", "PASSES=3", "GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp.json"),
        *("MONKEY=business", "HF_TOKEN=", "PATH=/usr/bin", "BYPASS=cache"),
    ],
)
def test_a_harmless_variable_stays(pair):
    name, value = pair.split("=")
    assert masked({name: value}) == {name: value}
    assert masked(pair) == pair


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("get --token=x -v", "get --token=*** -v"),
        ("get --password x -v", "get --password *** -v"),
        ("get --password 'two words' -v", "get --password '***' -v"),
        ("get --password=1234", "get --password=***"),
        ("java -Ddb.password=x Main", "java -Ddb.password=*** Main"),
        (f"get --key {TOKEN}", "get --key ***"),
        ("curl -u me:pw1 host", "curl -u me:*** host"),
        ("curl -H 'Authorization: Bearer xy'", "curl -H 'Authorization: Bearer ***'"),
        ("curl -H 'X-Api-Key: xy'", "curl -H 'X-Api-Key: ***'"),
        ("psql postgres://me:p@ss@db:5432/x", "psql postgres://me:***@db:5432/x"),
        ("git clone https://abc@example.org/x", "git clone https://***@example.org/x"),
        ("get https://example.org/?token=x&n=2", "get https://example.org/?token=***&n=2"),
        ("sh -c 'API_KEY=x ./get --token y'", "sh -c 'API_KEY=*** ./get --token ***'"),
        ("""post '{"password": "x", "n": 1}'""", """post '{"password": "***", "n": 1}'"""),
        (f"get ghp_{TOKEN}{TOKEN}", "get ***"),
    ],
)
def test_a_command_is_masked_as_words_and_as_a_line(line, shown):
    assert masked(shlex.split(line)) == shlex.split(shown)
    assert masked(line) == shown
    assert masked(shown) == shown


@pytest.mark.parametrize(
    "line",
    [
        "llm --tokens 512 --max-tokens=128 --tokenizer bpe --eos-token END",
        "rsa --key-size 2048 --key-size=4096 --key 2 --no-password file",
        "opt --pass=inline --password-stdin x --token --verbose",
        "git clone ssh://git@example.org/x http://example.org:8080/a@b",
        "docker run -u 1000:1000 image",
        "sh -c 'get --token $HF_TOKEN --password ${PW}'",
        "lexer token=comma key=float32",
        "bcrypt password=16",
        "unexpected token: foo",
        "time_per_token: 5.3 ms",
    ],
)
def test_a_harmless_command_stays(line):
    assert masked(shlex.split(line)) == shlex.split(line)
    assert masked(line) == line


def test_a_message_may_speak_of_an_option():
    assert masked("--install-secret takes a name") == "--install-secret takes a name"


def test_a_value_is_masked_wherever_else_it_stands():
    launch = Launch(command=("get", "-p", "abc123"), env={"HF_TOKEN": "abc123"})
    assert masked(launch).command == ("get", "-p", "***")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"denied: {TOKEN}!", "denied: ***!"),
        (f"{TOKEN[-4:]} was refused", "*** was refused"),
        (f"printed '{TOKEN[:9]}, an answer", "printed '***, an answer"),
        (f"sent {TOKEN[:5]}", "sent ***"),
    ],
)
def test_an_inherited_value_is_masked_even_where_it_was_cut(monkeypatch, text, shown):
    monkeypatch.setitem(secrets.os.environ, "GH_TOKEN", TOKEN)
    assert masked(text) == shown


def test_a_password_that_is_a_word_changes_no_name(monkeypatch):
    monkeypatch.setitem(secrets.os.environ, "POSTGRES_PASSWORD", "postgres")
    monkeypatch.setitem(secrets.os.environ, "BUILD_KEY", "gpu-rig7")
    fields = {"label": "postgres insert", "machine": "gpu-rig7", "output": "login postgres"}
    assert masked(fields) == fields | {"output": "login ***"}


def test_a_difference_in_a_secret_is_still_one():
    assert masked("new: DB_PASSWORD: a b → c") == "new: DB_PASSWORD: *** → ***"
    assert masked("{token}: (none) → c") == "{token}: (none) → ***"
    assert masked("MAX_TOKENS: 128 → 256") == "MAX_TOKENS: 128 → 256"


def test_names_that_differ_only_in_a_secret_stay_apart():
    rows = [{"label": f"get --token={value}"} for value in "aba"]
    assert [row["label"] for row in masked(rows)] == [
        *("get --token=***", "get --token=*** #2", "get --token=***")
    ]


def test_a_mask_is_never_given_back_for_launching():
    stored = {"ref": "v1", "env": {"HF_TOKEN": "***"}}
    current = {"ref": "v2", "env": {"HF_TOKEN": "abc123"}}
    assert unmasked(stored, current) == {"ref": "v1", "env": {"HF_TOKEN": "abc123"}}
    with pytest.raises(InputError, match="needs HF_TOKEN"):
        unmasked(stored, {"ref": "v2"})


@pytest.mark.parametrize("piece", ["token", "token=", "a://b:", "key: ", "--key ", "pass='", "a-"])
def test_long_text_takes_no_longer_than_its_length(piece):
    started = time.process_time()
    masked(f"token {piece * 20_000} → x")
    assert time.process_time() - started < 3
