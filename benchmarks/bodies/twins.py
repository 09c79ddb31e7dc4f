"""Python functions that in_process.py loads twice, to set the copies against each other."""

import json
import random
import re

_WORDS = [f"w{n * 7919 % 1009}" for n in range(2100)]
_NUMBERS = random.Random(0).sample(range(2100), 2100)
_TEXT, _PATTERN = " ".join(_WORDS), re.compile(r"w\d*7")
_RECORD = {"id": 1, "tags": _WORDS[:20]}


def loop(n):
    total = 0
    for number in range(n):
        total += number * number & 0xFF
    return total > 0


def count(n):
    seen = {}
    for word in _WORDS[:n]:
        seen[word] = seen.get(word, 0) + 1
    return len(seen) > 0


def calls(n):
    def double(number):
        return number + number

    return bool([double(number) for number in range(n)])


def encode(n):
    return all(json.dumps(_RECORD) for _ in range(n))


def sort(n):
    return bool(sorted(_NUMBERS[:n]))


def search(n):
    return bool(_PATTERN.findall(_TEXT, 0, n))


def nothing(n):
    return n + 1
