"""Run names, which are also folder names."""

import re

from steadybench.model.errors import InputError

_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,99}")


def is_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def check_name(name: str) -> str:
    if not is_name(name):
        raise InputError(
            f"{name!r:.120} cannot name a run: use up to 100 letters, digits and '_.+-', "
            "starting with a letter, a digit or '_'"
        )
    return name
