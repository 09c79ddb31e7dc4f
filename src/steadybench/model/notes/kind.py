"""What a note is."""

import re
from enum import Enum
from functools import cached_property
from string import Formatter


class NoteKind(Enum):
    """A member's value is its wording, as `str.format` takes it."""

    _value_: str

    def __call__(self, **facts: object) -> str:
        return self._value_.format(**facts)

    def says(self, text: str | None) -> bool:
        """Whether `text` is a note of this kind, which others may have added to."""
        return text is not None and self._pattern.match(text) is not None

    def is_kind_of(self, note: str | None) -> bool:
        return self.says(note)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        parts = Formatter().parse(self._value_)
        words = (re.escape(text) + ("" if name is None else ".*?") for text, name, *_ in parts)
        return re.compile("".join(words), re.DOTALL)
