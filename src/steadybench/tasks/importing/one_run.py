"""Other tools' output as a run."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct, structs

from steadybench.formats import readers, upstream
from steadybench.formats.limits import check_results, read_limited
from steadybench.git.commits import commit_named
from steadybench.machine.host import machine_id
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import InputError
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.secrets import masked


class Origin(Struct, frozen=True, kw_only=True):
    """What the user says of a run. It comes before what a file of upstream's says."""

    name: str
    machine: str | None = None
    date: datetime | None = None
    commit: str | None = None
    repository: str | None = None


def import_run(files: Sequence[Path], how: Interpretation, suite: str, origin: Origin) -> Run:
    """`how` says how to read each file. The suite defaults to the format's name."""
    readers.reader_for(how.format, *how.metrics)
    now = datetime.now(UTC)
    parts = [_read(file, how, suite, now) for file in files]
    first = parts[0]
    commit = first.commit
    if origin.commit or origin.repository:
        commit = commit_named(origin.commit or (commit.hash if commit else None), origin.repository)
    recorded = first.machine if first.machine != upstream.UNKNOWN else None
    run = structs.replace(
        first,
        name=origin.name,
        id="",
        date=origin.date or first.date,
        machine=machine_id(origin.machine or recorded),
        commit=commit,
        results=_joined(files, parts),
        notes=tuple(note for part in parts for note in part.notes),
    )
    return masked(run)


def _read(file: Path, how: Interpretation, suite: str, now: datetime) -> Run:
    if how.format == "upstream":
        run = upstream.decode(read_limited(file), str(file), date=now)
        if not run.results:
            raise InputError(f"{file}: the run has no results")
        results = [structs.replace(r, suite=suite or r.suite) for r in run.results]
        return structs.replace(run, results=tuple(results))
    results = readers.read_saved(how, readers.output_in(file), suite or how.format)
    return Run(name="", date=now, machine=upstream.UNKNOWN, results=tuple(results))


def _joined(files: Sequence[Path], parts: Sequence[Run]) -> tuple[Result, ...]:
    sources: dict[Key, Path] = {}
    for file, part in zip(files, parts, strict=True):
        for result in part.results:
            if result.key in sources:
                raise InputError(
                    f"{sources[result.key]} and {file} both have a result labelled "
                    f"{result.label!r}; the files of one import make one run, so import them apart"
                )
            sources[result.key] = file
        check_results(len(sources), str(file))
    return tuple(result for part in parts for result in part.results)
