"""Checks of the runs that callers pass to the Python API, who may have built them by hand."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache

import msgspec
from msgspec import Struct, structs

from steadybench.model.arguments import instance, list_of, plain
from steadybench.model.errors import InputError
from steadybench.model.run import Run

_HOW_TO_GET = "; steadybench.from_upstream makes a Run of a result file's JSON"
_fields_of = cache(structs.fields)


def one_run(name: str, value: object) -> Run:
    is_list = isinstance(value, list | tuple) and value and isinstance(value[0], Run)
    advice = "; choose one of its runs" if is_list else _HOW_TO_GET
    return instance(name, value, Run, advice)


def runs_of(name: str, values: object) -> list[Run]:
    return list_of(name, values, Run, _HOW_TO_GET)


@contextmanager
def blaming_bad_fields(**arguments: Run | Sequence[Run] | None) -> Iterator[None]:
    """If the block trips over a run with a wrong field, raise an `InputError` that names it.

    To check every result of a long history first would take longer than to judge it.
    """
    try:
        yield
    except (TypeError, ValueError, AttributeError, LookupError, ArithmeticError):
        for name, given in arguments.items():
            if isinstance(given, Run):
                _check_fields(name, given)
            else:
                for index, run in enumerate(given or ()):
                    _check_fields(f"{name}[{index}]", run)
        raise


def _check_fields(name: str, struct: Struct) -> None:
    for field in _fields_of(type(struct)):
        place, value = f"{name}.{field.name}", getattr(struct, field.name)
        try:
            typed = msgspec.convert(plain(value), field.type, builtin_types=(datetime,))
        except msgspec.ValidationError as error:
            raise InputError(f"{place}: {error}") from None
        if isinstance(typed, tuple):
            for index, (item, typed_item) in enumerate(zip(value, typed, strict=True)):
                _check_struct(f"{place}[{index}]", item, typed_item)
        else:
            _check_struct(place, value, typed)


def _check_struct(name: str, value: object, typed: object) -> None:
    """msgspec takes a dict for a struct, and a struct without looking inside."""
    if isinstance(typed, Struct):
        _check_fields(name, instance(name, value, type(typed)))
