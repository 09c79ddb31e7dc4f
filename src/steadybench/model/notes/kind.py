"""What a note is: a kind and its facts, which read as a sentence."""

from collections.abc import Mapping
from enum import Enum
from typing import Self

CAUSES = ("problem", "reason")  # the facts that hold the note which another elaborates


class NoteKind(Enum):
    """A member's value is its wording, as `str.format` takes it."""

    _value_: str

    def __call__(self, **facts: object) -> "Note":
        return Note(self._value_.format(**facts), self, facts)

    def is_kind_of(self, note: object) -> bool:
        """Whether `note`, or the one that it elaborates, is of this kind. Plain text is of none."""
        return isinstance(note, Note) and (
            note.kind is self or any(self.is_kind_of(note.facts.get(name)) for name in CAUSES)
        )


class Note(str):
    """Wherever text may stand, it is its sentence. Text that is made from it has no kind.

    msgspec encodes no subclass of `str` unaided: give it `enc_hook=str` for the sentence alone, or
    see `NoteTable` to keep the kind.
    """

    __slots__ = ("facts", "kind")
    kind: NoteKind
    facts: Mapping[str, object]

    def __new__(cls, sentence: str, kind: NoteKind, facts: Mapping[str, object]) -> Self:
        note = super().__new__(cls, sentence)
        note.kind, note.facts = kind, facts
        return note

    def __reduce__(self) -> tuple[type[Self], tuple[str, NoteKind, Mapping[str, object]]]:
        return type(self), (str(self), self.kind, self.facts)
