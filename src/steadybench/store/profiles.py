"""Stored profiles, and their flame graphs."""

import re
from pathlib import Path

from msgspec import structs

from steadybench.model.profile import Profile
from steadybench.store import files
from steadybench.store.entries import digest, new_id, stamp
from steadybench.store.folder import UPSTREAM, Store
from steadybench.store.names import check_name

PROFILES = "profiles"
_UNFIT_IN_NAMES = re.compile(r'[\x00-\x20\x7f-\x9f\ud800-\udfff":;<>|*?/\\]')
_LONGEST_NAME = 200  # bytes; file systems take 255


def save_profile(store: Store, profile: Profile, svg: str) -> Profile:
    """The profile as it was stored: `graph` names its flame graph, which lies beside it."""
    graph = Path(PROFILES, check_name(profile.name), f"{stamp(profile.date)}_{new_id()}.svg")
    profile = structs.replace(profile, graph=graph.as_posix())
    path = store.root / graph.with_suffix(".json")
    data = files.storable(profile, path)
    store.claim()
    files.write_new(store.root / graph, svg.encode())
    files.write_new(path, data)
    return profile


def save_upstream_graph(store: Store, profile: Profile, svg: str) -> Path:
    """Write a flame graph where upstream's `--flamegraph` does."""
    title = f"{profile.suite}__{profile.label}"
    folder = _UNFIT_IN_NAMES.sub("_", title).removeprefix(".")
    file = f"{profile.date:%Y%m%d_%H%M%S}_{check_name(profile.name)}.svg"
    graphs = store.root / UPSTREAM / "flamegraphs"
    if len(folder.encode()) > _LONGEST_NAME or (graphs / folder / file).exists():
        start = folder.encode()[:_LONGEST_NAME].decode(errors="ignore")
        folder = f"{start}_{digest(title)}"
    files.write_replacing(graphs / folder / file, svg.encode())
    return graphs / folder / file
