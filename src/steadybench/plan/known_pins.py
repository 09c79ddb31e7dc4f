"""The references that this machine has planned from its own config file.

Anyone who can push to a results branch can write a run that names a reference, with any variables
and paths. So an earlier reference is launched from this record, which is outside every store.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from steadybench.model.reference import Pin


def remember(pin: Pin, project: Path) -> None:
    """Where nothing can be written, the pin is simply not known later."""
    with suppress(OSError):
        file = _file_of(pin.id, project)
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_bytes(msgspec.json.encode(pin))


def recall(pin_id: str, project: Path) -> Pin | None:
    try:
        return msgspec.json.decode(_file_of(pin_id, project).read_bytes(), type=Pin)
    except (OSError, ValueError):
        return None


def _file_of(pin_id: str, project: Path) -> Path:
    """Named by a hash, since the id may come from a stored run."""
    home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    name = hashlib.sha256(ascii((str(project.resolve()), pin_id)).encode()).hexdigest()[:32]
    return Path(home, "steadybench", "pins", f"{name}.json")
