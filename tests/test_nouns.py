"""One noun for each concept, so that a search for a class finds one thing."""

import re
from collections import defaultdict
from pathlib import Path

import steadybench


def test_no_two_classes_share_a_name():
    root, homes = Path(steadybench.__file__).parent, defaultdict(list)
    for path in root.rglob("*.py"):
        for name in re.findall(r"^class _?(\w+)", path.read_text(encoding="utf-8"), re.MULTILINE):
            homes[name].append(str(path.relative_to(root)))
    assert "Run" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
