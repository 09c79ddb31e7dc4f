"""What Python bindings pay on each launch: packing arguments, and a foreign call."""

import ctypes
import struct

import pytest


@pytest.mark.parametrize("count", [4, 64])
def test_pack_arguments(benchmark, count):
    packed = benchmark(struct.pack, f"{count}Q", *range(count))
    assert len(packed) == 8 * count


def test_foreign_call(benchmark):
    assert benchmark(ctypes.CDLL(None).abs, -7) == 7
