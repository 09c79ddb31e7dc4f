"""What the measuring job hands to the reporting job. Code under test could have written it."""

import hashlib
import stat
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from steadybench.github.order import Order
from steadybench.model.comparison import Comparison
from steadybench.model.errors import FormatError
from steadybench.model.run import Commit, Run

LARGEST_ARTIFACT = 50 * 2**20  # GitHub warns of larger files in a repository
BASE = "base"


class Failure(Struct, frozen=True):
    stage: Literal["build", "setup"]
    message: str


class Artifact(Struct, frozen=True, kw_only=True, omit_defaults=True):
    ab: Comparison | None = None  # against the base, measured beside it
    history: Comparison | None = None  # against stored runs
    failure: Failure | None = None

    @property
    def comparisons(self) -> list[Comparison]:
        return [comparison for comparison in (self.ab, self.history) if comparison]


def artifact_path(folder: Path, order: Order) -> Path:
    return folder / f"{order.name}.json"


def read_artifact(folder: Path, order: Order, repository: str) -> Artifact | None:
    """The order's one file, with every name, date and link in it replaced by our own.

    Its values are taken as they come: nothing could check them. None if there is no such file.
    """
    path = artifact_path(folder, order)
    try:
        facts = path.lstat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(facts.st_mode):
        raise FormatError(f"{path.name} is not a plain file")
    if facts.st_size > LARGEST_ARTIFACT:
        raise FormatError(f"{path.name} is larger than {LARGEST_ARTIFACT // 2**20} MiB")
    data = path.read_bytes()
    try:
        artifact = msgspec.json.decode(data, type=Artifact)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path.name}: {error!s:.300}") from None
    if not artifact.comparisons and not artifact.failure:
        raise FormatError(f"{path.name} holds no results")
    # The same artifact gets the same file name, so reporting it again stores nothing new.
    identity = hashlib.sha256(data).hexdigest()[:12]

    def adopted(comparison: Comparison) -> Comparison:
        run = _adopted(comparison.run, order, order.name, identity)
        if not order.is_nightly:  # which may measure a source other than this repository
            commit = Commit(hash=order.commit, repository=repository, position=run.position)
            run = replace(run, commit=commit)
        base = comparison.base_run and _adopted(comparison.base_run, order, BASE, identity)
        if base and base.commit:
            base = replace(base, commit=Commit(hash=base.commit.hash[:40], repository=repository))
        return Comparison(
            run=run,
            base_run=base,
            rows=comparison.rows,
            threshold=comparison.threshold,
            notes=comparison.notes,
            differences=comparison.differences,
        )

    if artifact.ab and not artifact.ab.base_run:
        raise FormatError(f"{path.name} has an A/B comparison with one side")
    return replace(
        artifact,
        ab=artifact.ab and adopted(artifact.ab),
        history=artifact.history and adopted(artifact.history),
    )


def _adopted(run: Run, order: Order, name: str, identity: str) -> Run:
    if len({result.key for result in run.results}) < len(run.results):
        raise FormatError(f"{order.name}.json has two results with the same suite and label")
    run = replace(run, name=name, id=identity, date=order.date, shard=None, merged=())
    if order.is_nightly:
        return run
    meant = {
        order.baseline,
        *(n for typed in order.command.compare for n in order.names_for(typed)),
    }
    return replace(
        run,
        # Nothing of it may become a link, a pattern to be run, or a path to be opened.
        results=tuple(replace(r, info=replace(r.info, suite_url="")) for r in run.results),
        selection=replace(run.selection, filter=order.command.filter),
        baselines=tuple(dict.fromkeys(name for name in run.baselines if name in meant)),
    )
