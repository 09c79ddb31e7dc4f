"""The results folders that releases wrote. They never change; a new format gets a new one."""

import json
from pathlib import Path

import msgspec
import pytest

from steadybench.store import files, format_2

HERE = Path(__file__).parent
READERS = {
    "runs": files.read_run,
    "shards": files.read_run,
    "ab": files.read_comparison,
    "accepted": files.read_acceptance,
    "amendments": files.read_amendment,
    "profiles": files.read_profile,
}


@pytest.mark.parametrize(
    "name", ["format-1", "format-1b", "format-1c", "format-2", "format-2b", "format-3"]
)
def test_every_stored_field_is_read(name):
    paths = list((HERE / name).glob("*/*/*.json"))
    assert paths
    for path in paths:
        stored = json.loads(format_2.relabelled(path.read_bytes()))
        assert stored.pop("format") == int(name.removeprefix("format-")[0])
        stored.pop("note_kinds", None)
        for result in stored.get("results", ()):
            if "a second measurement repeated it" in result.get("notes", ()):
                result["measurements"] = [result["value"]] * 2
        read = READERS[path.parents[1].name](path)
        assert json.loads(msgspec.json.encode(read, enc_hook=str)) == stored, path
