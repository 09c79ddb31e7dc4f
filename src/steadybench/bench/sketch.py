"""Any amount of numbers in a few hundred, from which the norm of a difference can be estimated.

It is a CountSketch: element i is added to bucket i mod 256, with a fixed random sign. A list and an
array of the same values give the same sketch.

A sign is the product of one for the element's place in its chunk, and one for that chunk's bucket.
Any two are still independent, and a GPU can sum many chunks at once.
"""

from __future__ import annotations

import math
import sys
from functools import lru_cache
from operator import mul
from zlib import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    Part = dict[str, Any]  # as the serve protocol has it

_BUCKETS = 256  # a norm is then known to about 4%
_CHUNK = 2**15  # elements at a time: little memory, and too few for PyTorch to start threads
_SLAB = 2**21  # elements at a time on a GPU, where copying them all would take ten times as long
_MOST_ELEMENTS = 2**26  # of a larger array, at most so many are taken, at even steps
_SIGNS = bytes([1, 255] * 128)  # turns random bytes into 1 and -1
_NAN, _ABOVE, _BELOW = 1, 2, 3


class _Sketch:
    def __init__(self, shape: Sequence[int], bits: int | None) -> None:
        import random

        self._shape, self._bits, self._chance = list(shape), bits, random.Random(1)
        self._numbers: list[float] = []
        self._norm, self._count = 0.0, 0
        self._integers, self._non_finite = 0, ""

    def add_list(self, values: list[Any]) -> None:
        from array import array

        if self._bits is None:
            self._integers = crc32(array("q", values), self._integers)
        elif not all(map(math.isfinite, values)):
            self._note_non_finite(bytes(map(_kind_of, values)))
            values = [value if math.isfinite(value) else 0.0 for value in values]
        sums = values
        if self._count or len(values) > _BUCKETS:
            signed = list(map(mul, values, memoryview(_place_signs()).cast("b")))
            signs = memoryview(_signs(self._chance, _BUCKETS)).cast("b")
            sums = [float(sign * sum(signed[at::_BUCKETS])) for at, sign in enumerate(signs)]
        self._add(sums, float(sum(map(mul, values, values))), len(values))

    def add_array(self, values: Any) -> None:
        """NumPy's, of one dimension."""
        numpy = sys.modules["numpy"]
        exact = values.astype("float64" if self._bits else "int64")
        if not self._count and len(values) <= _BUCKETS:
            self.add_list(exact.tolist())
            return
        if self._bits is None:
            self._integers = crc32(exact, self._integers)
        elif not numpy.isfinite(exact).all():
            tests = numpy.isnan(exact), exact == math.inf, exact == -math.inf
            kinds = numpy.select(tests, (_NAN, _ABOVE, _BELOW)).astype("uint8")
            self._note_non_finite(kinds.tobytes())
            exact[kinds > 0] = 0
        signed = numpy.zeros(-(-len(exact) // _BUCKETS) * _BUCKETS)
        signed[: len(exact)] = exact * numpy.frombuffer(_place_signs(), "int8", len(exact))
        with numpy.errstate(all="ignore"):
            squares = float((signed * signed).sum())
            self._add_chunks(signed.reshape(1, -1, _BUCKETS).sum(1), squares, len(exact))

    def add_on_gpu(self, values: Any) -> int:
        """Whole chunks of PyTorch's floats, while they are finite. Returns how many it took."""
        numpy, torch = sys.modules["numpy"], sys.modules["torch"]
        signs = numpy.frombuffer(_place_signs(), "int8").astype("float64").reshape(-1, _BUCKETS)
        signs, whole = torch.from_numpy(signs).to(values.device), len(values) // _CHUNK * _CHUNK
        for at in range(0, whole, _SLAB):
            signed = values[at : min(at + _SLAB, whole)].reshape(-1, *signs.shape) * signs
            sums, squares = signed.sum(1).cpu().numpy(), signed.mul_(signed).sum().item()
            if not math.isfinite(squares):
                return at
            self._add_chunks(sums, squares, signed.numel())
        return whole

    def _add_chunks(self, sums: Any, squares: float, count: int) -> None:
        """`sums` has a row of buckets for each chunk."""
        signs = b"".join(_signs(self._chance, _BUCKETS) for _ in sums)
        signed = sums * sys.modules["numpy"].frombuffer(signs, "int8").reshape(sums.shape)
        self._add(signed.sum(0).tolist(), squares, count)

    def part(self) -> Part:
        if not math.isfinite(self._norm):
            return {"opaque": "numbers too large to square"}
        part: Part = {"shape": self._shape, "numbers": self._numbers, "norm": self._norm}
        if self._bits is None:
            return {**part, "integers": f"{self._integers:x}"}
        return {**part, "bits": self._bits, "hash": self._non_finite}

    def _note_non_finite(self, kinds: bytes) -> None:
        self._non_finite = f"{crc32(f'{self._non_finite} {self._count}'.encode() + kinds):x}"

    def _add(self, sums: list[float], squares: float, count: int) -> None:
        self._numbers = list(map(float.__add__, self._numbers, sums)) if self._count else sums
        self._norm, self._count = math.hypot(self._norm, math.sqrt(squares)), self._count + count


def _signs(chance: Any, count: int) -> bytes:
    signs: bytes = chance.getrandbits(8 * count).to_bytes(count, "little").translate(_SIGNS)
    return signs


@lru_cache(maxsize=None)  # noqa: UP033
def _place_signs() -> bytes:
    import random

    return _signs(random.Random(0), _CHUNK)


def _kind_of(value: float) -> int:
    if math.isfinite(value):
        return 0
    return _NAN if math.isnan(value) else _ABOVE if value > 0 else _BELOW


def of_list(values: list[Any], shape: Sequence[int], *, are_floats: bool) -> Part:
    sketch = _Sketch(shape, 64 if are_floats else None)
    for at in range(0, len(values), _CHUNK):
        sketch.add_list(values[at : at + _CHUNK])
    return sketch.part()


def of_array(array: Any) -> Part:
    """Of NumPy, PyTorch or CuPy, with numbers in it."""
    kind = str(array.dtype)
    bits = None
    if "float" in kind or "complex" in kind:
        width = array.element_size() if hasattr(array, "element_size") else array.itemsize
        bits = min(8 * width // (2 if "complex" in kind else 1), 64)
    sketch = _Sketch([*array.shape, 2] if "complex" in kind else array.shape, bits)
    flat = array.reshape(-1)
    flat = flat[:: -(-len(flat) // _MOST_ELEMENTS) | 1]
    is_wide = (bits or 0) >= 16 and "complex" not in kind
    if getattr(flat, "is_cuda", False) and is_wide and len(flat) >= _SLAB // 2:
        flat = flat[sketch.add_on_gpu(flat) :]
    for chunk in _chunks(flat, bits):
        sketch.add_array(chunk.astype("complex128").view("float64") if "complex" in kind else chunk)
    return sketch.part()


def _chunks(flat: Any, bits: int | None) -> Iterator[Any]:
    size = _CHUNK // 2 if "complex" in str(flat.dtype) else _CHUNK
    for at in range(0, len(flat), size):
        chunk = flat[at : at + size]
        if hasattr(chunk, "cpu"):  # NumPy has none of PyTorch's short floats
            chunk = chunk.cpu().resolve_conj().resolve_neg()
            chunk = (chunk.float() if bits and bits < 32 else chunk).numpy()
        yield chunk.get() if hasattr(chunk, "get") else chunk
