"""Whether a variable or an option holds a secret, by its name and its value."""

import re
from functools import lru_cache

MASK = "***"  # the same for every secret, so that none can be guessed from it

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PASSWORDS = ("password", "passwd", "passphrase", "secret", "credential", "credentials", "apikey")
# These have other meanings too, so they count only at the end of a name.
_AMBIGUOUS = {"key", "pass", "pwd", "pat", "auth", "authorization", "sig", "signature", "cookie"}
# A name that ends so tells something about a secret, or about another kind of token or key.
_DESCRIPTIVE = re.compile(
    "size|len|length|count|limit|budget|bits|bytes|dim|ids?|index|type|kind|mode|method|format"
    "|file|path|dir|name|url|uri|endpoint|timeout|ttl|rate|ratio|latency|time|policy|backend"
    "|dispatcher|algorithm|hash|stdin|prompt|helper|store|runner"
)
# After these a token is a language model's, and a key or a pass is a table's or a compiler's.
_BEFORE_TOKEN = re.compile(
    "use|max|min|num|per|first|next|last|start|stop|end|eos|bos|pad|unk|sep|cls|mask|special"
)
_BEFORE_AMBIGUOUS = re.compile(
    "use|max|min|num|per|first|last|start|stop|end|sort|cache|hash|primary|foreign|partition|shard"
    "|group|join|index|lookup|map|public|project|step|render|forward|backward|single|one|two|multi"
    "|run|print|opt|llvm|type|function|kernel"
)
_NO_SECRET = re.compile(
    r"|[01]|(?i:true|false|yes|no|on|off|none|null|auto)|\((?:none|empty|unset)\)|\*{3}"
    r"|\$[{(].*|\$[A-Z_][A-Z0-9_]*|\{\w+\}"  # where the value is only filled in later
    r"|(?:~|\.\.?|/[a-z_-]+)/.*"  # the path of a file that holds it
)
_AMOUNT = re.compile(r"-?\d{1,5}(?:\.\d+)?[a-zA-Z]{0,2}")
_SIZE = re.compile(r"\d{1,3}")
_GENERATED_LENGTH = 16


def is_secret(name: str, value: str, *, in_label: bool = False) -> bool:
    """`in_label`: the pair may be a benchmark's parameter, as `token=comma` is of a lexer."""
    word, is_alone = _secret_word(name)
    if not word or _NO_SECRET.fullmatch(value):
        return False
    if word in _PASSWORDS:
        return not (in_label and name.islower() and _SIZE.fullmatch(value))
    if _AMOUNT.fullmatch(value):
        return False
    if word == "token":
        return not (in_label and is_alone and name.islower()) or is_distinctive(value)
    if is_alone and word != "authorization":
        is_login = word == "auth" and ":" in value
        return is_login or (len(value) >= _GENERATED_LENGTH and is_distinctive(value))
    return True


def may_name_secret(name: str) -> bool:
    return bool(_secret_word(name)[0])


def is_distinctive(value: str) -> bool:
    """Whether it is unlike a word or a number, which could stand anywhere by chance."""
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return len(value) >= (6 if is_mixed else _GENERATED_LENGTH)


@lru_cache(maxsize=4096)
def _secret_word(name: str) -> tuple[str, bool]:
    """The word that makes a name a secret's, if any, and whether it is the whole name."""
    words = [word.lower() for word in _WORD.findall(name)]
    if not words or _DESCRIPTIVE.fullmatch(words[-1]) or words[0] in ("no", "ask"):
        return "", False
    for before, word in zip(["", *words], words, strict=False):
        if word.endswith(_PASSWORDS):
            return "password", len(words) == 1
        if word.endswith("token") and not _BEFORE_TOKEN.fullmatch(before):
            return "token", len(words) == 1
        is_meant = word == words[-1] or before in ("api", "access", "private")
        if word in _AMBIGUOUS and is_meant and not _BEFORE_AMBIGUOUS.fullmatch(before):
            return word, len(words) == 1
    return "", False
