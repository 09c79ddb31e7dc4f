"""One series as it is shown: its values, and where it changed."""

from datetime import datetime
from itertools import compress
from typing import Any, Self

from msgspec import Struct, structs

from steadybench.model.change import Change
from steadybench.model.status import Night


class Timeline(Struct, frozen=True, kw_only=True):
    name: str
    machine: str
    suite: str
    label: str
    unit: str
    lower_is_better: bool
    nights: tuple[Night, ...]  # oldest first
    values: tuple[float, ...]  # as they are judged: with a reference, free of the machine's doing
    changes: tuple[Change, ...]  # oldest first

    def since(self, start: datetime) -> Self:
        kept = [night.date >= start for night in self.nights]
        return structs.replace(
            self,
            nights=tuple(compress(self.nights, kept)),
            values=tuple(compress(self.values, kept)),
            changes=tuple(change for change in self.changes if change.after.date >= start),
        )

    def to_json(self) -> dict[str, Any]:
        fields = structs.asdict(self)
        points = zip(fields.pop("nights"), fields.pop("values"), strict=True)
        return fields | {
            "points": [night.to_json() | {"value": value} for night, value in points],
            "changes": [change.to_json() for change in self.changes],
        }
