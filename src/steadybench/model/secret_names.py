"""Whether a variable or an option holds a secret, by its name and its value.

The less sure the name is, the more the value must look like one.
"""

import re
from functools import lru_cache

MASK = "***"  # the same for every secret, so that none can be guessed from it

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PIECE = re.compile(rf"{_WORD.pattern}|\d+")
# These three search a name's words, in lower case and joined by "_".
_SURE = re.compile(
    r"(?:password|passwd|passphrase|secret|credentials?|authorization|pwd"
    r"|(?:api|access|private|secret)_?key|(?:api|access|auth|hf|gh|hub)_?token"
    r"|(?:db|ssh|admin|root|user)_?pass)$"
)
_POSSIBLE = re.compile(
    r"(?:token|key|pass|password|passwd|secret|credential|auth|cookie|webhook|signature"
    r"|(?<![a-z])(?:pat|sig))s?(?![a-z])"
)
_OF_A_PATH = re.compile(r"(?:file|path|dir|sock|credentials|askpass|^pwd|^oldpwd)$")
# This one searches it as it is written: a variable's PASS is seldom a compiler's.
_LIKELY = re.compile(r"(?i:token)$|PASS$|_PAT$|PASSWORD_(?!HASH|ALGO|FILE)")
_NO_SECRET = re.compile(
    r"|\d\d?|(?i:true|false|yes|no|on|off|none|null|auto)|\((?:none|empty|unset)\)"
    r"|\*{3}|#[0-9a-f]{8}"  # what masking has left
    r"|\$?\{\w+\}|\$\{\w+:.*|\$\([a-z]+(?: .*\))?"  # where the value is only filled in later
    r"|\$[A-Z_]*(?:TOKEN|KEY|PASS|PW|SECRET)[A-Z_]*"
)
_HASH = re.compile(r"[0-9a-f]{7,64}")


def is_secret(name: str, value: str) -> bool:
    if not may_name_secret(name) or _NO_SECRET.fullmatch(value):
        return False
    if _OF_A_PATH.search(_words(name)) and value.startswith(("/", "~", "./", "../")):
        return False
    if _is_sure(name):
        return True
    return _is_generated(value) or (bool(_LIKELY.search(name)) and is_distinctive(value))


def is_doubtful(name: str, value: str) -> bool:
    """Whether a secret may as well be something that reports name, such as a model or a commit."""
    return not _is_sure(name) and (not _is_generated(value) or bool(_HASH.fullmatch(value)))


@lru_cache(maxsize=4096)
def may_name_secret(name: str) -> bool:
    words = _words(name)
    is_switch = words.startswith(("no_", "ask_"))
    return not is_switch and (_is_sure(name) or bool(_POSSIBLE.search(words)))


def is_distinctive(value: str) -> bool:
    """Whether it is unlike a word or a number, which could stand anywhere by chance."""
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return len(value) >= (6 if is_mixed else 16)


def _is_generated(value: str) -> bool:
    """Whether it has a long stretch that nobody would choose: not float32, nor RowMajorPacked."""
    return any(
        len(run) >= 24 or len(run) < 4 * len(_PIECE.findall(run)) or _HASH.fullmatch(run)
        for run in re.findall(r"[A-Za-z0-9]{12,}", value)
        if not run.isdigit()
    )


def _is_sure(name: str) -> bool:
    return bool(_SURE.search(_words(name)))


def _words(name: str) -> str:
    return "_".join(_WORD.findall(name)).lower()
