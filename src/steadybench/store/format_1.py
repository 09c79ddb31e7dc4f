"""Files of format 1, which kept a note only as its sentence. No other code parses one."""

import ast
import re
from contextlib import suppress
from functools import cache, lru_cache
from string import Formatter

from msgspec import Struct, structs

from steadybench.model.notes.kind import NoteKind
from steadybench.model.notes.table import all_kinds, replace_notes
from steadybench.model.run import Run

# All that this format kept of a change that was measured again, and seen again.
_REPEATED = "a second measurement repeated it"
_LONGEST_SENTENCE = 1000  # a longer one quotes a program, and would be slow to parse


def migrate(decoded: Struct) -> None:
    """Bring a value that has just been decoded up to date, in place."""
    for result in decoded.results if isinstance(decoded, Run) else ():
        if _REPEATED in result.notes and result.value is not None and not result.measurements:
            structs.force_setattr(result, "measurements", (result.value, result.value))
    replace_notes(decoded, _note)


@lru_cache(maxsize=4096)
def _note(sentence: str) -> str:
    """A sentence that no kind words exactly so today stays plain text."""
    for words, kind in _longest_words() if len(sentence) <= _LONGEST_SENTENCE else ():
        if words in sentence and (match := _pattern(kind).fullmatch(sentence)):
            with suppress(ValueError, SyntaxError, TypeError, OverflowError):
                if (note := kind(**_facts(kind, match.groups()))) == sentence:
                    return note
    return sentence


@cache
def _longest_words() -> list[tuple[str, NoteKind]]:
    """For each kind, the longest stretch of its wording without a fact; the longest first."""
    stretches = (
        (max((words for words, *_ in Formatter().parse(kind.value)), key=len), kind)
        for kind in all_kinds().values()
    )
    telling = [(words, kind) for words, kind in stretches if any(map(str.isalpha, words))]
    return sorted(telling, key=lambda pair: -len(pair[0]))


@cache
def _pattern(kind: NoteKind) -> re.Pattern[str]:
    parts = Formatter().parse(kind.value)
    return re.compile(
        "".join(re.escape(w) + "(.*?)" * bool(name) for w, name, *_ in parts), re.DOTALL
    )


def _facts(kind: NoteKind, texts: tuple[str, ...]) -> dict[str, object]:
    fields = [(name, spec, how) for _, name, spec, how in Formatter().parse(kind.value) if name]
    facts: dict[str, object] = {}
    for (name, spec, conversion), text in zip(fields, texts, strict=True):
        if conversion == "r":
            facts[name] = ast.literal_eval(text) if text.startswith(("'", '"')) else int(text)
        elif spec and spec[-1] in "fg%":
            facts[name] = float(text.removesuffix("%")) / (100 if spec[-1] == "%" else 1)
        else:
            facts[name] = int(text) if re.fullmatch(r"0|[1-9][0-9]{0,8}", text) else text
    return facts
