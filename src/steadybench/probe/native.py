"""Native calls as data: `library.name(arguments)` makes a `Call`, which a tape plays later."""

import ctypes
import os
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from steadybench.probe.errors import UnsupportedError


class Slot:
    """A word that one call writes and later calls read. As an argument it stands for its value."""

    __slots__ = ("cell",)

    def __init__(self, value: int = 0) -> None:
        self.cell = ctypes.c_uint64(value)  # pass this where a function wants the slot's address

    @property
    def value(self) -> int:
        return self.cell.value


# An int, None for 0, a Slot, or any ctypes object, which is passed by its address.
Argument = Any


class Returns(IntEnum):
    STATUS = 0  # 32 bits; 0 is success
    HANDLE = 1  # a pointer; null is failure
    NOTHING = 2


class NativeFunction(NamedTuple):
    name: str
    address: int
    explain: Callable[[int], str]  # names the status of a failed call

    def __call__(self, *arguments: Argument) -> "Call":
        return Call(self, arguments, Returns.STATUS)

    def into(self, slot: Slot, *arguments: Argument) -> "Call":
        """A call that returns a pointer, to be kept in `slot`."""
        return Call(self, arguments, Returns.HANDLE, slot)

    def unchecked(self, *arguments: Argument) -> "Call":
        return Call(self, arguments, Returns.NOTHING)


class Call(NamedTuple):
    function: NativeFunction
    arguments: Sequence[Argument]
    returns: Returns
    result: Slot | None = None


Calls = list[Call]


class Library:
    """A shared library whose attributes are its functions. Raises OSError if it will not load.

    They are looked up as for a program that links to it, so those of a preloaded layer come first.
    """

    def __init__(self, name: str | None, explain: Callable[[int], str] = str) -> None:
        self.handle = ctypes.CDLL(name, os.RTLD_GLOBAL)
        self._explain = explain

    def has(self, name: str) -> bool:
        return hasattr(self.handle, name)

    def file_with(self, name: str) -> str:
        """The file of the library's own function, or of a dependency's, whatever is preloaded."""
        self._require(name)
        return file_of(_address(self.handle, name))

    def _require(self, name: str) -> None:
        if not self.has(name):
            raise UnsupportedError(name)

    def at(self, name: str, address: int) -> NativeFunction:
        """A function that the library hands out instead of exporting it."""
        return NativeFunction(name, address, self._explain)

    def __getattr__(self, name: str) -> NativeFunction:
        self._require(name)
        function = self.at(name, _address(ctypes.CDLL(None), name))
        setattr(self, name, function)
        return function


def _address(scope: ctypes.CDLL, name: str) -> int:
    return ctypes.cast(scope[name], ctypes.c_void_p).value or 0


def words(*values: int) -> "ctypes.Array[ctypes.c_uint64]":
    return (ctypes.c_uint64 * len(values))(*values)


def text(content: str | bytes) -> "ctypes.Array[ctypes.c_char]":
    return ctypes.create_string_buffer(content.encode() if isinstance(content, str) else content)


def file_of(address: int) -> str:
    """The path of the loaded file that holds this address."""
    found = (ctypes.c_char_p * 4)()  # Dl_info, which begins with the path
    ctypes.CDLL(None).dladdr(ctypes.c_void_p(address), found)
    return os.path.realpath(os.fsdecode(found[0] or b""))
