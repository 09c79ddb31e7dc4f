"""Names of kernels, functions and libraries, cut down to what is the same on both sides."""

import ctypes
import re
import zlib
from collections.abc import Callable
from functools import cache, lru_cache

_LONGEST = 160
_INNERMOST = re.compile(r"\([^()]*\)|\{[^{}]*\}")
_CAST = re.compile(r"\((?:unsigned )?\w+\)(?=-?\d)")
# What is left of a lambda's scope and of a return type, and namespaces, which are in lower case.
_SCOPES = re.compile(r"(?:::)+operator(?: const)?(?=::)|^void |\b_*[a-z][a-z0-9_]*::(?=[\w~])")
_LEFTOVERS = re.compile(r"(?: const)?(?:::)+(?=[,> ]|$)|(?<=\d)[ul]+\b| (?=[>,])")
# What a compiler or linker adds to a name, and may add differently on the other side.
_CLONE = re.compile(
    r"(?:\.(?:isra|constprop|part|cold|lto_priv|llvm|localalias)(?:\.\d+)?)+$"
    r"| \[clone [^]]*\]|@@?[A-Z].*"
)
_LIBRARY_VERSION = re.compile(r"(?<=\.so)\.[\d.]+$| \(deleted\)$")


@lru_cache(maxsize=2**16)
def function_name(symbol: str) -> str:
    return _CLONE.sub("", symbol)


def module_name(file: str) -> str:
    return _LIBRARY_VERSION.sub("", file.rpartition("/")[2]).strip("[]")


@lru_cache(maxsize=4096)
def kernel_name(symbol: str) -> str:
    """Without parameters, namespaces and lambdas. Kernels that differ only there count as one."""
    name = _demangled(symbol)
    if "(" in name:
        name, changes = _CAST.sub("", name.replace("(anonymous namespace)::", "")), 1
        while changes:
            name, changes = _INNERMOST.subn("", name)
        name = _LEFTOVERS.sub("", _SCOPES.sub("", name))
    if len(name) > _LONGEST:
        return f"{name[: _LONGEST - 6]}…{zlib.crc32(name.encode()) % 2**16:04x}"
    return name or "[unnamed]"


def _demangled(symbol: str) -> str:
    if not symbol.startswith("_Z") or not (address := _demangler()(symbol.encode(), 0, 0, 0)):
        return symbol
    name = ctypes.string_at(address).decode(errors="replace")
    ctypes.CDLL(None).free(ctypes.c_void_p(address))
    return name


@cache
def _demangler() -> Callable[..., int | None]:
    function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]  # NumPy needs that library too
    function.argtypes = [ctypes.c_char_p, *[ctypes.c_void_p] * 3]
    function.restype = ctypes.c_void_p
    return function
