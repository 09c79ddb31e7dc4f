"""Stored files: their format version, and writes that are all or nothing."""

import errno
import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct, structs

from steadybench.model.amendment import Amendment
from steadybench.model.change import Acceptance
from steadybench.model.comparison import Comparison
from steadybench.model.errors import FormatError
from steadybench.model.notes.table import NoteTable
from steadybench.model.profile import Profile
from steadybench.model.run import Run
from steadybench.model.secrets import masked
from steadybench.model.text import encodable
from steadybench.store import format_1, format_2
from steadybench.store.entries import is_plausible
from steadybench.store.masking import masked_run

FORMAT = 3
LARGEST_FILE = 128 * 2**20  # a run of 6,700 benchmarks takes about a tenth of this

_KEY = attrgetter("suite", "label")

Stored = TypeVar("Stored", bound=Struct)


class _Header(Struct):
    format: int | None = None
    machine: str | None = None  # which upstream's files lack


class _Preamble(NoteTable):
    format: int = 1


class _SideHeaders(Struct):
    base_run: _Header | None = None


def encode(value: Struct) -> bytes:
    """One line of JSON: the format version, then the fields of `value`, with secrets masked."""
    table = NoteTable()
    fields = {"format": FORMAT} | msgspec.to_builtins(masked(value), enc_hook=table.add)
    return msgspec.json.encode(encodable(fields | msgspec.to_builtins(table))) + b"\n"


def storable(value: Struct, path: Path, limit: int | None = None) -> bytes:
    """`value` encoded, if it could be read back from `path`, whose reader may have a `limit`."""
    data, limit = encode(value), limit or LARGEST_FILE
    if len(data) > limit:
        raise FormatError(
            f"{path} is not stored: its {len(data) / 2**20:.1f} MiB are over the limit of "
            f"{limit / 2**20:g} MiB for reading it back; store fewer results or samples in one run"
        )
    try:
        decode(data, type(value), path)
    except FormatError as error:
        why = str(error).removeprefix(f"{path}: ")
        raise FormatError(f"{path} is not stored, since it could not be read back: {why}") from None
    return data


def decode(data: bytes, kind: type[Stored], source: Path) -> Stored:
    try:
        preamble = _preamble(data)
        if (version := preamble.format) > FORMAT:
            raise FormatError(
                f"{source}: written in format {version} by a newer steadybench; "
                f"this one reads up to format {FORMAT}, so upgrade it"
            )
        value = msgspec.json.decode(format_2.relabelled(data) if version < 3 else data, type=kind)
        if version == 1:
            format_1.migrate(value)
        preamble.restore(value)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{source}: {error}") from None
    return _checked(value, source)


def _preamble(data: bytes) -> _Preamble:
    try:
        return msgspec.json.decode(data, type=_Preamble)
    except msgspec.ValidationError:  # a newer format may keep its notes otherwise
        return _Preamble(format=msgspec.json.decode(data, type=_Header).format or 1)


def _checked(value: Stored, source: Path) -> Stored:
    if odd := next((date for date in _dates_in(value) if not is_plausible(date)), None):
        raise FormatError(f"{source}: a date in the year {odd.year} cannot be true")
    if isinstance(value, Run) and len(set(map(_KEY, value.results))) < len(value.results):
        raise FormatError(f"{source}: two results have the same suite and label")
    return value


def _dates_in(value: object) -> Iterator[datetime]:
    if isinstance(value, datetime):
        yield value
    elif isinstance(value, Run | Profile):  # whose many parts have none
        yield value.date
    elif isinstance(value, Struct | tuple):
        for part in structs.astuple(value) if isinstance(value, Struct) else value:
            yield from _dates_in(part) if isinstance(part, datetime | Struct | tuple) else ()


def read_run(path: Path, name: str | None = None, date: datetime | None = None) -> Run:
    """A run of ours or of upstream's. `name` and `date` fill in what the latter may lack."""
    data = _read(path)
    if not _is_ours(data):
        from steadybench.formats import upstream

        return masked_run(_checked(upstream.decode(data, str(path), name, date), path))
    return masked_run(decode(data, Run, path))


def masked_copy(path: Path) -> bytes | None:
    """What to share in place of a file that holds a secret, as those of older releases may."""
    data = _read(path)
    if path.suffix != ".json":
        text = data.decode(errors="replace")
        return None if (shown := masked(text)) == text else shown.encode()
    try:
        fields = msgspec.json.decode(data)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path}: {error}") from None
    if (kept := masked(fields)) == fields:
        return None
    if isinstance(kept, dict):
        kept.pop("note_kinds", None)  # which repeats the sentences as they were
    return msgspec.json.encode(kept) + b"\n"


def read_comparison(path: Path) -> Comparison:
    return masked(decode(_read(path), Comparison, path), inherited=False)


def holds_comparison(path: Path) -> bool:
    try:
        return msgspec.json.decode(_read(path), type=_SideHeaders).base_run is not None
    except (ValueError, RecursionError):
        return False


def read_acceptance(path: Path) -> Acceptance:
    return masked(decode(_read(path), Acceptance, path), inherited=False)


def read_amendment(path: Path) -> Amendment:
    return masked(decode(_read(path), Amendment, path), inherited=False)


def read_profile(path: Path) -> Profile:
    return masked(decode(_read(path), Profile, path), inherited=False)


def _is_ours(data: bytes) -> bool:
    if data.startswith(b'"'):  # upstream writes its JSON as one string
        return False
    try:
        return data.startswith(b'{"format"') or msgspec.json.decode(data, type=_Header) != _Header()
    except (ValueError, RecursionError):
        return False


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        # Asking for the limit at once would reserve that much for every small file.
        size = os.fstat(file.fileno()).st_size or LARGEST_FILE
        data = b"" if size > LARGEST_FILE else file.read(size + 1)
    if max(size, len(data)) > LARGEST_FILE:
        raise FormatError(f"{path}: larger than the limit of {LARGEST_FILE // 2**20} MiB")
    if not data or data.isspace():
        raise FormatError(f"{path}: the file is empty")
    return data.removeprefix(BOM_UTF8)


def write_new(path: Path, data: bytes) -> None:
    if path.exists():
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
    write_replacing(path, data)


def write_anew(path: Path, data: bytes) -> int:
    """For files that can be made again. A link at `path` is replaced, and never followed."""
    path.unlink(missing_ok=True)
    with path.open("xb") as file:
        return file.write(data)


def write_replacing(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Readers see the old file or the whole new one, whenever this process dies.

    If it is `durable`, that holds when the machine does too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()
