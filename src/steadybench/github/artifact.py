"""What the measuring job hands to the reporting job. Code under test could have written it."""

import hashlib
import re
import stat
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from steadybench.github.order import Order
from steadybench.model.comparison import Comparison, OpenSince, Row
from steadybench.model.errors import FormatError
from steadybench.model.notes.table import NoteTable
from steadybench.model.result import Result
from steadybench.model.run import Commit, Run

LARGEST_ARTIFACT = 50 * 2**20  # GitHub warns of larger files in a repository
BASE, NEW = "base", "new"
_DIGITS = re.compile(r"[0-9a-f]{1,40}")  # of a commit or an event
_LARGEST_DIVISOR = 1e30  # beyond any measurement; ratios of such numbers are still numbers
_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)


class Failure(Struct, frozen=True):
    stage: Literal["build", "setup"]
    message: str


class Artifact(Struct, frozen=True, kw_only=True, omit_defaults=True):
    ab: Comparison | None = None  # against the base, measured beside it
    history: Comparison | None = None  # against stored runs
    failure: Failure | None = None

    @property
    def comparisons(self) -> list[Comparison]:
        """A run that was only to be stored beside an A/B counts only if something is amiss."""
        history = self.history
        if history and self.ab and not history.rows and not history.run.baselines:
            history = history if any(r.status == "failed" for r in history.run.results) else None
        return [comparison for comparison in (self.ab, history) if comparison]

    @property
    def needed_baselines(self) -> tuple[str, ...]:
        """Those that have runs, unless an A/B comparison gives a verdict without them."""
        rows = self.history.rows if self.history and not self.ab else ()
        return tuple(dict.fromkeys(row.baseline for row in rows if row.baseline))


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
        msgspec.json.decode(data, type=NoteTable).restore(artifact)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path.name}: {error!s:.300}") from None
    if not artifact.comparisons and not artifact.failure:
        raise FormatError(f"{path.name} holds no results")
    # The same artifact gets the same file name, so reporting it again stores nothing new.
    identity = hashlib.sha256(data).hexdigest()[:12]

    def adopted(comparison: Comparison) -> Comparison:
        side = NEW if comparison is artifact.ab else None
        run = replace(_adopted(comparison.run, order, order.name, identity), variant=side)
        if not order.is_nightly:  # which may measure a source other than this repository
            commit = Commit(hash=order.commit, repository=repository, position=run.position)
            run = replace(run, commit=commit)
        if base := comparison.base_run:
            digits = base.commit and _digits(base.commit.hash)
            at = Commit(hash=digits, repository=repository) if digits else None
            base = replace(_adopted(base, order, BASE, identity), commit=at, variant=BASE)
        return Comparison(
            run=run,
            base_run=base,
            rows=tuple(_adopted_row(row, order, side) for row in comparison.rows),
            versus=tuple(_adopted_row(row, order, row.variant) for row in comparison.versus),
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


def _digits(text: str | None) -> str | None:
    return text if text and _DIGITS.fullmatch(text) else None


def _adopted_row(row: Row, order: Order, side: str | None) -> Row:
    """An event's id is offered as part of a command, and a date is reckoned with."""
    if since := row.open_since:
        since = OpenSince(_digits(since.commit), min(max(since.date, _EARLIEST), order.date))
    return replace(row, variant=side, open_since=since, open_event=_digits(row.open_event) or "")


def _adopted_result(result: Result) -> Result:
    divisors = (result.reference_value or 1.0, result.reference_scale)
    if not all(1 / _LARGEST_DIVISOR < number < _LARGEST_DIVISOR for number in divisors):
        result = replace(result, reference_value=None, reference_scale=1.0, reference_line="")
    return replace(result, info=replace(result.info, suite_url=""))


def _adopted(run: Run, order: Order, name: str, identity: str) -> Run:
    if len({result.key for result in run.results}) < len(run.results):
        raise FormatError(f"{order.name}.json has two results with the same suite and label")
    run = replace(run, name=name, id=identity, date=order.date, in_range=None)
    run = replace(run, shard=None, merged=(), former_machine="")
    if order.is_nightly:
        return run
    meant = {
        order.baseline,
        *(n for typed in order.command.compare for n in order.names_for(typed)),
    }
    return replace(
        run,
        # Nothing of it may become a link, a pattern to be run, or a path to be opened.
        results=tuple(map(_adopted_result, run.results)),
        reference=None,  # a pull request must not decide how a baseline's ratios are linked
        selection=replace(run.selection, filter=order.command.filter),
        baselines=tuple(dict.fromkeys(name for name in run.baselines if name in meant)),
    )
