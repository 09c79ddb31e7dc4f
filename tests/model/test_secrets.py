import shlex
import time
from types import SimpleNamespace

import pytest

from steadybench.model import secrets
from steadybench.model.benchmark import Launch
from steadybench.model.errors import InputError
from steadybench.model.notes.measuring import Serving
from steadybench.model.secrets import masked, masked_name, unmasked

TOKEN = "Zq8vN3xT0pLw5RkY7bHc"


@pytest.fixture(autouse=True)
def _nothing_inherited(monkeypatch):
    """Not even the variable in which pytest names the test, with its parameters."""
    monkeypatch.setattr(secrets, "os", SimpleNamespace(environ={}))


@pytest.mark.parametrize(
    "name",
    [
        *("HF_TOKEN", "TOKEN", "DB_PASSWORD_PROD", "PGPASSWORD", "DB_PASS", "MYSQL_PWD", "apiKey"),
        *("AWS_SECRET_ACCESS_KEY", "OPENAI_API_KEY", "RABBIT_PASS", "CI_JOB_TOKEN", "GITHUB_PAT"),
    ],
)
def test_a_secret_variable_is_masked(name):
    assert masked({name: "abc123"}) == {name: "***"}
    assert masked(f"{name}=abc123 ./bench") == f"{name}=*** ./bench"


@pytest.mark.parametrize(
    "pair",
    [
        *("CONN=Server=x;Pwd={}", "DATABASE_URL=postgres://u:ab/{}@h/db", "DB_PASSWORD=${}"),
        *("AWS_SECRET_ACCESS_KEY=/k/{}", "SSHPASS={}", "DBPASS={}", "ACCESSKEY={}", "KEY={}"),
        *(
            "VAULT_SECRET_ID={}",
            "OPENAI_KEY_PROD={}",
            "API_TOKENS={}",
            "GH_TOKEN_RO={}",
            "WANDB_KEY={}",
        ),
        *("SLACK_WEBHOOK_URL=https://example.org/T0/B0/{}", "URL=redis://:12/{}@h"),
    ],
)
def test_a_generated_value_is_masked_under_any_name_that_may_be_a_secrets(pair):
    pair = pair.format("Zq9xW7vLp3Kd")
    name, value = pair.split("=", 1)
    assert "Zq9" not in masked({name: value})[name] + masked(pair)


@pytest.mark.parametrize("password", ["postgres", "$ZQ9XW7", "/a/b", "${x"])
def test_a_password_is_masked_whatever_it_looks_like(password):
    assert masked({"DB_PASSWORD": password}) == {"DB_PASSWORD": "***"}


@pytest.mark.parametrize(
    "pair",
    [
        *("TOKENIZERS_PARALLELISM=false", "MAX_TOKENS=128", "KEY_SIZE=2048", "EOS_TOKEN=128001"),
        *("TOKEN_FILE=token.txt", "USE_AUTH_TOKEN=true", "SORT_KEY=name", "PWD=/home/me", "KEY=k1"),
        *("SSH_AUTH_SOCK=agent.7", "PASSES=3", "GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp.json"),
        *("MONKEY=business", "HF_TOKEN=", "PATH=/usr/bin", "BYPASS=cache"),
        *("TOKEN_DISTRIBUTION=uniform", "MODEL_KEY=llama3-8b", "CACHE_KEY=v1", "LTO_PASS=inline"),
        *("PASSWORD_HASH=argon2id", f"PWD=/tmp/{TOKEN}", "TOKEN_LAYOUT=RowMajorPacked"),
    ],
)
def test_a_harmless_variable_stays(pair):
    name, value = pair.split("=")
    assert masked({name: value}) == {name: value}
    assert masked(pair) == pair


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("get --token abc123", "get --token ***"),
        ("get --token=abc123 -v", "get --token=*** -v"),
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
        ("get https://example.org/?token=abc123&n=2", "get https://example.org/?token=***&n=2"),
        ("sh -c 'API_KEY=x ./get --token abc123'", "sh -c 'API_KEY=*** ./get --token ***'"),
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
        "sort by_key=string --by-key=float64 --sorting-key name --aes-key aes256",
        "llm --token-dtype=int32 --token-layout packed --token-dtype bfloat16",
        "opt --lto-pass inline --lto-pass mem2reg causal_pass=fwd",
        "fill --num-keys 1000000000000",
        "get http://[::1]:80/a@b",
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
    assert masked("{token}: (none) → abc123") == "{token}: (none) → ***"
    assert masked("MAX_TOKENS: 128 → 256") == "MAX_TOKENS: 128 → 256"


def test_a_name_is_masked_by_its_own_text_alone():
    names = [f"get --password={value}" for value in "ab"]
    first, second = (masked({"label": name})["label"] for name in names)
    assert first != second and first.startswith("get --password=*** #")
    assert masked({"keys": [("s", name) for name in reversed(names)]}) == {
        "keys": [("s", second), ("s", first)]
    }
    assert masked_name(first) == first


@pytest.mark.parametrize(
    ("name", "value"),
    [("X_TOKEN", "llama3-8b"), ("DB_PASSWORD", "main"), ("BUILD_KEY", "0a1b2c3d4e" * 4)],
)
def test_a_doubtful_inherited_value_is_masked_only_where_a_program_printed_it(
    monkeypatch, name, value
):
    monkeypatch.setitem(secrets.os.environ, name, value)
    fields = dict.fromkeys(["label", "command", "notes", "device", "output"], f"at {value}")
    assert masked(fields) == fields | {"output": "at ***"}
    assert masked(f"at {value}") == f"at {value}"


def test_a_sure_inherited_value_is_masked_in_commands_but_not_in_names(monkeypatch):
    monkeypatch.setitem(secrets.os.environ, "GH_TOKEN", TOKEN)
    fields = {"label": TOKEN, "command": [TOKEN], "env": {"name": TOKEN}}
    assert masked(fields) == {"label": TOKEN, "command": ["***"], "env": {"name": "***"}}
    assert masked(fields, inherited=False) == fields


def test_a_plain_word_is_masked_in_what_a_reason_quotes_and_not_in_its_wording(monkeypatch):
    reason = Serving.UNASKED(line="postgres")
    word = max(reason.replace("postgres", "").split(), key=lambda w: w.isalpha() * len(w))
    monkeypatch.setattr(secrets.os, "environ", {"DB_PASSWORD": "postgres", "A_PASSWORD": word})
    assert masked({"reason": reason}) == {"reason": reason.replace("postgres", "***")}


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
