"""Signs that calls are quick only because they put their work off, or have used it up."""

from __future__ import annotations

import gc
import io
import os
import sys
from itertools import cycle, islice
from operator import length_hint
from types import CoroutineType, FunctionType, GeneratorType, MethodType, ModuleType
from zlib import crc32

from steadybench.bench.cases import UnfairError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

_STEPS, _WIDEST = 4, 200  # how far, and how many objects at each step, inputs are searched for
_MOST_ELEMENTS = 2**22  # of an input whose order is watched
_SHORT = 16  # items of a container that are looked into


def inputs_of(call: object) -> list[Any]:
    """What it closes over, is bound to or names among its globals; and what those hold."""
    found = {id(call): call}
    latest = [call]
    for _ in range(_STEPS):
        held = (item for one in latest for item in _held_by(one) if id(item) not in found)
        latest = list(islice(held, _WIDEST))
        found.update((id(one), one) for one in latest)
    return list(found.values())


def _held_by(value: Any) -> Iterator[object]:
    kind = type(value)
    if kind is FunctionType:
        for cell in value.__closure__ or ():
            try:  # noqa: SIM105
                yield cell.cell_contents
            except ValueError:  # not assigned yet
                pass
        yield from value.__defaults__ or ()
        yield from map(value.__globals__.get, value.__code__.co_names)
    elif kind in (MethodType, type(len), type(len.__repr__)):
        yield value.__self__
    elif kind.__name__ == "partial":
        yield from (value.func, *value.args, *value.keywords.values())
    elif kind in (list, tuple, dict):
        yield from () if len(value) > _SHORT else [*value.values()] if kind is dict else value
    elif _is_lazy(value) or kind.__module__ == "_csv":  # a cycle outlives what it was made of
        yield from () if kind in (GeneratorType, cycle) else gc.get_referents(value)
    elif kind.__dictoffset__ and not issubclass(kind, (type, ModuleType)):
        yield from list(getattr(value, "__dict__", {}).values())


def put_off(result: Any, depth: int = 2) -> Any:
    """The object in a result that only stands for work, if there is one."""
    kinds = {kind.__name__ for kind in type(result).__mro__}
    if _is_lazy(result) or kinds & {"coroutine", "async_generator", "Thread"}:
        is_done = "Thread" in kinds and not result.is_alive()
        return None if is_done else result
    if type(result).__module__.startswith(("concurrent.futures", "_asyncio")):
        return result if "Future" in kinds and not result.done() else None
    if not depth or type(result) not in (list, tuple, dict):
        return None
    items = islice(result.values() if isinstance(result, dict) else result, _SHORT)
    return next((one for one in (put_off(i, depth - 1) for i in items) if one is not None), None)


def refuse_if_put_off(result: object, *, strictly: bool) -> None:
    """A bare generator or coroutine is always refused, since none of its code has run."""
    is_bare = isinstance(result, (CoroutineType, GeneratorType))
    lazy = result if is_bare else put_off(result) if strictly else None
    if lazy is None:
        return
    if isinstance(lazy, CoroutineType):
        lazy.close()
    raise UnfairError(
        f"the timed call only makes a {type(lazy).__name__}, and puts its work off; "
        "finish that in the call, as with list(), asyncio.run() or result()"
    )


def _is_lazy(value: object) -> bool:
    """Other iterators, such as files and cursors, are handles and no promise of work."""
    return hasattr(type(value), "__next__") and type(value).__module__ in ("builtins", "itertools")


def queues_in(inputs: Iterable[Any]) -> list[Any]:
    """Those in which work can wait for another thread without limit."""
    executors = [one for one in inputs if type(one).__module__.startswith("concurrent.futures.")]
    names = "_work_queue", "_pending_work_items"
    own = [one for one in inputs if _is_queue(one) and not getattr(one, "maxsize", 0)]
    held = [getattr(one, name, None) for one in executors for name in names]
    return [*(own if _threads() > 1 else ()), *(one for one in held if one is not None)]


def background_work(queues: Iterable[Any]) -> int:
    """The jobs that wait in these queues, and the live threads that are no executor's."""
    return _threads() + sum(one.qsize() if _is_queue(one) else len(one) for one in queues)


def _is_queue(value: object) -> bool:
    return type(value).__module__ in ("queue", "_queue") and hasattr(value, "qsize")


def _threads() -> int:
    threading = sys.modules.get("threading")
    targets = (getattr(one, "_target", None) for one in threading.enumerate()) if threading else ()
    modules = [getattr(target, "__module__", "") for target in targets] or [""]
    return len(modules) - modules.count("concurrent.futures.thread")


class Supplies:
    """The inputs that calls could drain, or put in order once for all, as the set-up left them."""

    def __init__(self, inputs: Iterable[Any], *, with_order: bool) -> None:
        self._with_order = with_order
        self._inputs = [(one, _state_of(one, with_order)) for one in inputs]

    def used_up(self) -> tuple[str, bool] | None:
        """The type of one that is now empty or reordered, and whether it is empty."""
        for one, before in self._inputs:
            now = _state_of(one, self._with_order)
            if before and now and before != now and (not now[0] or before[:2] == now[:2]):
                return type(one).__name__, not now[0]
        return None


def _state_of(value: Any, with_order: bool) -> tuple[int, ...] | None:
    """What is left of it. `with_order` adds a sum that ignores the order, and one that does not."""
    kind = type(value).__name__
    if with_order and kind == "list" and len(value) <= _MOST_ELEMENTS:
        from array import array

        places = array("Q", map(id, value))
        return len(value), sum(places), crc32(places)
    if with_order and kind == "ndarray" and type(value).__module__ == "numpy":
        if value.dtype.kind not in "iuf" or not value.flags.c_contiguous:
            return None
        octets = value.reshape(-1)[:_MOST_ELEMENTS].view("uint8")
        return value.size, int(octets.sum()), crc32(octets)
    left = _items_left(value)
    return None if left is None else (left,)


def _items_left(value: Any) -> int | None:
    """As far as that shows without taking any."""
    if isinstance(value, GeneratorType):
        return int(value.gi_frame is not None)
    if _is_lazy(value):
        return length_hint(value) if hasattr(value, "__length_hint__") else None
    if isinstance(value, io.IOBase):
        return _unread(value)
    if _is_queue(value):
        return int(value.qsize())
    return len(value) if type(value).__name__ in ("list", "deque", "set", "dict") else None


def _unread(file: Any) -> int | None:
    try:
        if isinstance(file, (io.StringIO, io.BytesIO)):
            return len(file.getvalue()) - file.tell()
        return os.fstat(file.fileno()).st_size - os.lseek(file.fileno(), 0, os.SEEK_CUR)
    except (OSError, ValueError):  # closed, or no regular file
        return None
