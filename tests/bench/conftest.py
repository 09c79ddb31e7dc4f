import json
import subprocess
from typing import NamedTuple

import pytest


class Talk(NamedTuple):
    code: int
    cases: list
    answers: list
    log: str


@pytest.fixture
def talk():
    """Sends requests to a serving program. Every line of its output must be JSON."""

    def run(command, *requests):
        text = "".join(f"{request}\n" for request in requests)
        done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
        cases, *answers = [json.loads(line) for line in done.stdout.splitlines()] or [[]]
        return Talk(done.returncode, cases, answers, done.stderr)

    return run
