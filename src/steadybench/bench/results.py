"""What a call returned, as the parts that the runner compares between sides.

What holds the same values is the same: a list, a tuple and an array, or a dict in another order.
"""

from __future__ import annotations

import os
import sys
from functools import lru_cache, partial, reduce
from itertools import chain, islice
from operator import mul
from zlib import crc32

from steadybench.bench import sketch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from steadybench.bench.sketch import Part

# A container of more items, or deeper than this, is compared as a whole, not item by item.
_MOST_ITEMS, _MOST_PARTS, _DEEPEST = 16, 64, 4
_MOST_OBJECTS = 300_000  # in a container that holds more than plain numbers or text
_LONGEST_SHOWN = 60
_SAMPLE, _ROUNDINGS = 200, 30  # elements that tell an input's size; a sum's error, in epsilons
_WIDEST_INTEGER = 2**63
_UNLIKELY = 113  # fits every type of integer
# Types of these modules say all that they hold in their text.
_AS_TEXT = frozenset({"datetime", "enum", "ipaddress", "pathlib", "uuid"})
_SEQUENCES = frozenset({"list", "tuple", "range", "deque", "array"})


def parts_of(result: object) -> list[Part]:
    try:
        parts = _parts(result, "", 0)
        return parts if len(parts) <= _MOST_PARTS else _parts(result, "", _DEEPEST)
    except Exception as error:  # such as a sparse tensor, or a list that holds itself
        return [{"opaque": f"a {type(result).__name__} that gave a {type(error).__name__}"}]


def is_blank(parts: list[Part]) -> bool:
    """Whether it is None, zero or empty throughout."""
    texts = ("None", "''", "b''", "{}")
    return all(part.get("norm") == 0 or part.get("shown") in texts for part in parts)


def _parts(value: Any, name: str, depth: int) -> list[Part]:
    if hasattr(value, "to_numpy") and hasattr(getattr(value, "index", None), "to_numpy"):
        index = _parts(value.index.to_numpy(), f"{name} (its index)", depth + 1)
        return [*_parts(_plain(value), name, depth), *({**one, "optional": True} for one in index)]
    is_tuple, value = isinstance(value, tuple), _plain(value)
    leaf = _leaf(value)
    if leaf is not None:
        is_short = len(leaf.get("shape", ())) == 1 and 1 < len(value) <= _MOST_ITEMS
        is_record = is_short and (is_tuple or len(set(map(type, leaf["numbers"]))) > 1)
        return [{"name": name, **leaf, **({"record": True} if is_record else {})}]
    if len(value) > _MOST_ITEMS or depth >= _DEEPEST:
        return _as_a_whole(value, name)
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return [part for key, item in items for part in _parts(item, f"{name}[{key}]", depth + 1)]


def _plain(value: Any) -> Any:
    """The same as an array, a list, a dict with sorted text for keys, or a type of Python's own."""
    if value is None or type(value) in (int, float, str, bytes, list):
        return value
    kinds = {kind.__name__ for kind in type(value).__mro__}
    if "Enum" in kinds:
        return str(value)
    if hasattr(value, "dtype") or hasattr(value, "to_numpy"):
        return _plain_array(value)
    if hasattr(value, "__dataclass_fields__") and not isinstance(value, type):
        value = {name: getattr(value, name, None) for name in value.__dataclass_fields__}
    if isinstance(value, dict) or "Mapping" in kinds:
        return {str(key): value[key] for key in sorted(value, key=str)}
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    return list(value) if kinds & _SEQUENCES else _plain_scalar(value, kinds)


def _plain_scalar(value: Any, kinds: set[str]) -> Any:
    if isinstance(value, complex):
        return [value.real, value.imag]
    if isinstance(value, (bytearray, memoryview)):
        return bytes(value)
    if kinds & {"float", "Decimal", "Fraction"}:
        return float(value)
    if isinstance(value, int):
        return int(value)
    is_text = isinstance(value, str) or type(value).__module__.partition(".")[0] in _AS_TEXT
    return str(value) if is_text else value


def _plain_array(value: Any) -> Any:
    if _is_instance(value, "torch", "Tensor"):
        return value.detach()
    if _is_instance(value, "cupy", "ndarray"):
        return value
    if hasattr(value, "to_numpy"):  # of pandas, Polars or Arrow
        if isinstance(getattr(value, "shape", None), tuple) and len(value.shape) == 2:
            names = getattr(value, "column_names", value.columns)
            return {str(name): value[name].to_numpy() for name in sorted(names, key=str)}
        value = value.to_numpy()
    kinds = ("numpy", "ndarray"), ("numpy", "generic"), ("jax", "Array")
    if not any(_is_instance(value, *kind) for kind in kinds):
        return value
    array = sys.modules["numpy"].asarray(value)
    has_numbers = array.dtype.kind in "biufc" or "float" in array.dtype.name
    return array if has_numbers else _plain(array.tolist())


def _is_array(value: object) -> bool:
    kinds = ("numpy", "ndarray"), ("torch", "Tensor"), ("cupy", "ndarray")
    return any(_is_instance(value, *kind) for kind in kinds)


def _is_instance(value: object, module: str, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def _leaf(value: Any) -> Part | None:
    """None for a container whose items have to be looked at."""
    if isinstance(value, list):
        return _numbers(value)
    if isinstance(value, dict):
        return None if value else _text(value)
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < _WIDEST_INTEGER):
        return {**sketch.of_list([value], (), are_floats=isinstance(value, float)), **_shown(value)}
    if value is None or isinstance(value, (int, str, bytes)):
        return _text(value)
    if _is_array(value):
        return {**sketch.of_array(value), **({} if value.shape else _shown(value.item()))}
    return {"opaque": f"a {type(value).__name__}"}


def _numbers(values: list[Any]) -> Part | None:
    """If it holds nothing else, or only rows of them that are equally long."""
    shape, kinds = [len(values)], set(map(type, values))
    while kinds and kinds <= {list, tuple} and len(set(map(len, values))) == 1:
        if len(shape) > _DEEPEST:
            return None
        shape.append(len(values[0]))
        values = list(chain.from_iterable(values))
        kinds = set(map(type, values))
    if any(kind.__module__ == "numpy" and not hasattr(kind, "__len__") for kind in kinds):
        values = [value.item() if hasattr(value, "item") else value for value in values]
        kinds = set(map(type, values))
    if not kinds <= {int, bool, float} or (len(shape) > 1 and {int, float} <= kinds):
        return None  # in records, large integers would drown the floats
    if int in kinds and max(map(abs, values)) >= _WIDEST_INTEGER:
        return None
    values = [value + 0 for value in values] if bool in kinds else values
    return sketch.of_list(values, shape, are_floats=float in kinds)


def _text(value: Any) -> Part:
    if isinstance(value, int):  # Python refuses to print a very long one in decimal
        return {"hash": _hash(hex(value)), "shown": f"an integer of {value.bit_length()} bits"}
    value = _without_roots(value) if isinstance(value, str) else value
    if isinstance(value, (str, bytes)) and len(value) > _LONGEST_SHOWN:
        unit = "bytes" if isinstance(value, bytes) else "characters"
        return {"hash": _hash(value), "shown": f"{len(value)} {unit}"}
    return {"hash": _hash(repr(value)), **_shown(value)}


def _without_roots(text: str) -> str:
    """Each side has a checkout and an environment of its own."""
    for root in _roots(sys.argv[0]):
        text = text.replace(root, "")
    return text


@lru_cache(maxsize=None)  # noqa: UP033
def _roots(file: str) -> list[str]:
    folder = top = os.path.dirname(file)  # noqa: PTH120
    while len(top) > 1 and not os.path.exists(f"{top}/.git"):  # noqa: PTH110
        top = os.path.dirname(top)  # noqa: PTH120
    return [one for one in (sys.prefix, top if len(top) > 1 else folder) if one.count("/") > 1]


def _shown(value: object) -> Part:
    return {"shown": f"{value:.8g}" if isinstance(value, float) else repr(value)}


def _hash(text: str | bytes) -> str:
    return f"{crc32(text if isinstance(text, bytes) else text.encode(errors='replace')):x}"


def _as_a_whole(container: Any, name: str) -> list[Part]:
    """A part for the floats of each field of its records, and one for all else, which is exact."""
    exact: list[object] = []
    floats: dict[str, list[float]] = {}
    bits, left = 64, [("", container)]
    for _ in range(_MOST_OBJECTS):
        if not left:
            text, shown = _without_roots(repr(exact)), f"{len(container)} items"
            whole = {"name": name, "hash": _hash(text), "shown": shown}
            return [whole, *(_field(name, *item, bits) for item in floats.items())]
        field, value = left.pop()
        field, value = field if field in floats or len(floats) < _MOST_ITEMS else "", _plain(value)
        if isinstance(value, (list, dict)):
            is_flat = isinstance(value, list) and set(map(type, value)) <= {str, bytes}
            exact.append(value if is_flat else [*value] if isinstance(value, dict) else len(value))
            items = (
                value.items() if isinstance(value, dict) else enumerate(() if is_flat else value)
            )
            is_record = len(value) <= _MOST_ITEMS
            left += ((f"[{key}]" if is_record else field, item) for key, item in items)
        elif isinstance(value, float):
            floats.setdefault(field, []).append(value)
        elif value is None or isinstance(value, (int, str, bytes)):
            exact.append(hex(value) if isinstance(value, int) else value)
        else:
            part = _leaf(value) or {}
            if "opaque" in part:
                return [{"name": name, **part}]
            exact += part["shape"], part.get("hash"), part.get("integers")
            floats.setdefault(field, []).extend(part["numbers"] if "bits" in part else ())
            bits = min(bits, part.get("bits", bits))
    return [{"name": name, "opaque": f"a container of over {_MOST_OBJECTS:,} objects"}]


def _field(name: str, field: str, floats: list[float], bits: int) -> Part:
    part = sketch.of_list(floats, [len(floats)], are_floats=True)
    return {**part, "name": f"{name} (its floats{field and ' at '}{field})", "bits": bits}


def items_of(result: Any) -> list[Any]:
    """Itself, or the first few that it holds."""
    values = result.values() if isinstance(result, dict) else result
    return (
        list(islice(values, _MOST_ITEMS)) if isinstance(result, (list, tuple, dict)) else [result]
    )


def spoiler_of(result: Any) -> Callable[[], None]:
    """Called once the result is gone, it fills the memory that its like would get."""
    makers = []
    for one in filter(_is_array, items_of(result)):
        library = type(one).__module__.partition(".")[0]
        is_float = "float" in str(one.dtype) or "complex" in str(one.dtype)
        if library in ("numpy", "torch", "cupy") and (is_float or "int" in str(one.dtype)):
            place = {"device": one.device} if library == "torch" else {}
            filling = float("nan") if is_float else _UNLIKELY
            full = sys.modules[library].full
            make = partial(full, one.shape, filling, dtype=one.dtype, **place)
            makers.append(partial(_on_device, one.device, make) if library == "cupy" else make)
    return partial(_all_at_once, makers)


def _on_device(device: Any, make: Callable[[], object]) -> object:
    with device:
        return make()


def _all_at_once(makers: Iterable[Callable[[], object]]) -> None:
    try:  # noqa: SIM105
        [make() for make in makers]
    except Exception:  # such as a quantised or a sparse tensor
        pass


def rounding_of(inputs: Iterable[Any]) -> float:
    """How far apart two sums of the largest array of floats among them may come out."""
    bounds = [0.0]
    for value in (one for one in inputs if _is_array(one) and "float" in str(one.dtype)):
        try:
            size = reduce(mul, value.shape, 1)
            sample = sketch.of_array(_plain(value).reshape(-1)[:: size // _SAMPLE + 1])
        except Exception:  # such as a sparse tensor
            continue
        if sample.get("bits") and sample["numbers"]:
            typical = sample["norm"] / len(sample["numbers"]) ** 0.5
            epsilon = 2.0**-52 if sample["bits"] == 64 else 2.0**-23  # short floats sum in this
            bounds.append(_ROUNDINGS * epsilon * typical * size**0.5)
    return max(bounds)
