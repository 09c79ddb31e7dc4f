"""A user's word on how to read a history. The stored runs themselves never change."""

from msgspec import Struct

from steadybench.model.result import Key
from steadybench.model.run import Instant


class Exclusion(Struct, frozen=True, kw_only=True, tag="exclude", tag_field="kind"):
    """A run that is no part of its name's history."""

    name: str
    file: str  # the name of its file, so that it need not be opened
    at: Instant | None


class Rename(Struct, frozen=True, kw_only=True, tag="rename", tag_field="kind"):
    """Benchmarks whose history goes on under another suite or label."""

    keys: tuple[tuple[Key, Key], ...]  # old and new


class Succession(Struct, frozen=True, kw_only=True, tag="machine", tag_field="kind"):
    """The runs that `old` had made by then are the history of `new`."""

    old: str
    new: str


class Withdrawal(Struct, frozen=True, kw_only=True, tag="undo", tag_field="kind"):
    """An amendment that was taken back."""

    amendment: str  # its id


class Reopening(Struct, frozen=True, kw_only=True, tag="reopen", tag_field="kind"):
    """Changes whose acceptance is undone. They may be accepted again later."""

    name: str
    event: str
    accepted: tuple[tuple[Instant, Key], ...]  # an acceptance's `at`, and one of its benchmarks


Act = Exclusion | Rename | Succession | Withdrawal | Reopening


class Amendment(Struct, frozen=True, kw_only=True):
    id: str
    date: Instant
    note: str
    act: Act


def kind_of(act: Act) -> str:
    """The word of the command that records it."""
    return str(act.__struct_config__.tag)
