"""Notes in encoded data. Each stands there as its sentence, and a table has its kind and facts.

So a file is decoded as quickly as one without notes, and a note whose kind is gone still reads.
"""

import importlib
import math
import pkgutil
from collections.abc import Callable
from functools import cache
from numbers import Integral
from typing import Any

from msgspec import Struct, structs

from steadybench.model import notes
from steadybench.model.notes.kind import CAUSES, Note, NoteKind
from steadybench.model.result import Result

_REASONS = ("reason", "problem")  # the fields that hold one note; `notes` holds several


class _Entry(Struct, omit_defaults=True):
    kind: str
    facts: dict[str, Any] = {}


class NoteTable(Struct, omit_defaults=True):
    note_kinds: dict[str, _Entry] = {}  # by the sentence that was written

    def add(self, note: object) -> str:
        """An `enc_hook` for msgspec."""
        if not isinstance(note, Note):
            raise TypeError(f"cannot encode {type(note).__name__}")
        sentence = str(note)
        if sentence not in self.note_kinds:
            facts = {name: _plain(fact) for name, fact in note.facts.items()}
            # What the sentence cuts short or masks is not kept beside it either.
            shown = {
                name: fact
                for name, fact in facts.items()
                if not isinstance(fact, str) or fact in sentence or repr(fact) in sentence
            }
            for name in shown.keys() & CAUSES:
                if isinstance(cause := note.facts[name], Note):
                    self.add(cause)
            self.note_kinds[sentence] = _Entry(_name_of(note.kind), shown)
        return sentence

    def restore(self, decoded: object) -> None:
        """Put the notes back into a value that has just been decoded, in today's wording."""
        known: dict[str, str] = {}
        for sentence in sorted(self.note_kinds, key=len):  # a cause before the note that quotes it
            entry = self.note_kinds[sentence]
            causes = {
                name: known.get(fact, fact)
                for name in CAUSES
                if isinstance(fact := entry.facts.get(name), str) and fact in sentence
            }
            if kind := all_kinds().get(entry.kind):
                known[sentence] = _worded(kind, entry.facts | causes, sentence)
        if known:
            replace_notes(decoded, lambda sentence: known.get(sentence, sentence))


def _worded(kind: NoteKind, facts: dict[str, object], written: str) -> Note:
    try:
        return kind(**facts)
    except (LookupError, TypeError, ValueError, OverflowError):  # it takes other facts today
        return Note(written, kind, facts)


@cache
def all_kinds() -> dict[str, NoteKind]:
    """By the name under which each is stored."""
    for module in pkgutil.iter_modules(notes.__path__, f"{notes.__name__}."):
        importlib.import_module(module.name)
    return {_name_of(kind): kind for topic in NoteKind.__subclasses__() for kind in topic}


def _plain(fact: object) -> object:
    if fact is None or isinstance(fact, bool):
        return fact
    if isinstance(fact, Integral):
        return int(fact)
    if isinstance(fact, float) and math.isfinite(fact):
        return float(fact)
    return str(fact)


def _name_of(kind: NoteKind) -> str:
    return f"{type(kind).__name__}.{kind.name}"


def replace_notes(decoded: object, note_for: Callable[[str], str]) -> None:
    """In place, since copying every result would take longer than decoding it did."""
    if isinstance(decoded, Struct):
        is_result = isinstance(decoded, Result)
        for name in ("reason", "notes") if is_result else decoded.__struct_fields__:
            if not (value := getattr(decoded, name)):
                continue
            if name == "notes" and isinstance(value, tuple):
                structs.force_setattr(decoded, name, tuple(map(note_for, value)))
            elif name in _REASONS and isinstance(value, str):
                structs.force_setattr(decoded, name, note_for(value))
            else:
                replace_notes(value, note_for)
    elif isinstance(decoded, dict | list | tuple):
        for item in decoded.values() if isinstance(decoded, dict) else decoded:
            if isinstance(item, Result) and not (item.notes or item.reason):
                continue
            if not isinstance(item, int | float | str | bytes):
                replace_notes(item, note_for)
