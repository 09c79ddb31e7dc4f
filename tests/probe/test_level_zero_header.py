"""The Level Zero back end's constants, beside ze_api.h. ZE_API_H may name a newer one."""

import os
import re
from pathlib import Path

import pytest

from steadybench.probe.backends import l0_api

HEADER = Path(os.environ.get("ZE_API_H", "/usr/include/level_zero/ze_api.h"))
OTHER_NAMES = {
    "QUEUE_GROUP_PROPERTIES": "COMMAND_QUEUE_GROUP_PROPERTIES",
    "CACHE_PROPERTIES": "DEVICE_CACHE_PROPERTIES",
    "QUEUE_DESC": "COMMAND_QUEUE_DESC",
    "LIST_DESC": "COMMAND_LIST_DESC",
    "DEVICE_MEMORY_DESC": "DEVICE_MEM_ALLOC_DESC",
    "HOST_MEMORY_DESC": "HOST_MEM_ALLOC_DESC",
    "PCI_PROPERTIES": "PCI_EXT_PROPERTIES",
    "IP_VERSION": "DEVICE_IP_VERSION_EXT",
    "GRAPH_PROPERTIES": "RECORD_REPLAY_GRAPH_EXT_PROPERTIES",
    "COUNTER_EVENT_DESC": "EVENT_COUNTER_BASED_DESC",
}


@pytest.mark.parametrize(
    ("status", "name"),
    [
        (0x70000006, "ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET"),
        (0x7800001A, "ZE_RESULT_ERROR_OVERLAPPING_REGIONS"),
        (0x78000025, "ZE_RESULT_ERROR_GRAPH_CAPTURE_UNSUPPORTED"),
        (0x79000000, "Level Zero error 0x79000000"),
    ],
)
def test_a_failure_has_the_specifications_name(status, name):
    assert l0_api._result_name(status) == name


@pytest.mark.skipif(not HEADER.exists(), reason="needs Level Zero's header")
def test_errors_and_types_of_structures_have_the_headers_numbers():
    """An older header lacks some."""
    found = re.findall(r"\bZE_(\w+) = (0x\w+),", HEADER.read_text())
    theirs = {name: int(number, 16) for name, number in found}
    ours = {f"RESULT_ERROR_{name}": number for number, name in l0_api._ERRORS.items()}
    ours |= {f"STRUCTURE_TYPE_{OTHER_NAMES.get(k, k)}": v for k, v in vars(l0_api).items()}
    both = ours.keys() & theirs.keys()
    assert len(both) > 40
    assert {name: ours[name] for name in both} == {name: theirs[name] for name in both}
