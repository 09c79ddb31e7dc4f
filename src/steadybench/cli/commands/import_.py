"""`steadybench import`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.dates import run_date
from steadybench.cli.flags.results_dir import open_store
from steadybench.formats.readers import advice_on
from steadybench.formats.registry import READERS
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import InputError
from steadybench.model.outcome import DEFAULT_FAIL_ON, FailPolicy
from steadybench.report.render import render_run
from steadybench.store.names import check_name
from steadybench.tasks.importing.one_run import Origin, import_run
from steadybench.tasks.importing.whole_history import history_of, store_history


def _column(role: str) -> Any:
    return typer.Option(metavar="HEADING", help=f"For csv: a column {role}.")


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", show_default=False)],
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="FORMAT",
            help=f"One of {', '.join(READERS)}. Without it, the likely one is named.",
        ),
    ] = None,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name to store the run under.")
    ] = None,
    suite: Annotated[
        str, typer.Option(metavar="NAME", help="The results' suite. Default: the format's name.")
    ] = "",
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A figure such as median or p99. Each is a series."),
    ] = None,
    pattern: Annotated[
        str | None,
        typer.Option(
            metavar="REGEX",
            callback=shared.regex,
            help="For regex: groups for the value, then the unit; or named value, unit, label.",
        ),
    ] = None,
    last_match: Annotated[
        bool, typer.Option("--last-match", help="For regex: of several matches, take the last.")
    ] = False,
    label_column: Annotated[list[str] | None, _column("that names a row")] = None,
    value_column: Annotated[list[str] | None, _column("of measurements")] = None,
    unit_column: Annotated[list[str] | None, _column("of units")] = None,
    parameter_column: Annotated[list[str] | None, _column("that tells namesakes apart")] = None,
    repeat_column: Annotated[list[str] | None, _column("that counts repeats")] = None,
    label: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT",
            help="{label} stands for the printed label or, if there is none, the file's name.",
        ),
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option("--unit", metavar="UNIT", help="The unit to store the values in."),
    ] = None,
    lower_is_better: Annotated[
        bool | None,
        typer.Option("--lower-is-better/--higher-is-better", help="Default: from the unit."),
    ] = None,
    git_commit: Annotated[
        str | None,
        typer.Option(
            "--git-commit",
            "--commit",
            metavar="COMMIT",
            help="What was measured: a hash, or a ref of the repository here.",
        ),
    ] = None,
    github_repo: Annotated[
        str | None, typer.Option(metavar="OWNER/REPO", help="The commit's repository.")
    ] = None,
    date: Annotated[
        str | None,
        typer.Option(
            "--date",
            "--timestamp-override",
            metavar="TIME",
            help="When it was measured: ISO 8601, in UTC unless it has a zone. Default: now.",
        ),
    ] = None,
    machine: shared.Machine = None,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    style: shared.OutputFormat = shared.Style.TEXT,
    fail_on: shared.FailOn = DEFAULT_FAIL_ON,
) -> None:
    """Store other tools' output as one run, or their whole history as a run for each commit.

    A file that cannot be read stores nothing. A failure that a file reports is stored and shown.
    """
    if source is None:
        raise InputError(advice_on(files))
    if save is None:
        raise InputError("import needs --save NAME, the name to store the run under")
    policy, source = FailPolicy(fail_on), source.strip().lower()
    roles = {"label": label_column, "value": value_column, "unit": unit_column}
    roles |= {"parameters": parameter_column, "repeat": repeat_column}
    columns = {role: tuple(headings) for role, headings in roles.items() if headings}
    if source == "csv" and not value_column:
        raise InputError("--from csv needs --value-column, and usually --label-column")
    if source != "csv" and columns:
        raise InputError("the flags that name columns need --from csv")
    if source == "regex" and not pattern:
        raise InputError("--from regex needs --pattern")
    if source != "regex" and (pattern or last_match):
        raise InputError("--pattern and --last-match need --from regex")
    if source == "upstream" and (label or unit or lower_is_better is not None):
        raise InputError("--from upstream keeps each result's label, unit and direction")
    how = Interpretation(
        format=source,
        metrics=tuple(metric or ()),
        pattern=pattern,
        last_match=last_match,
        columns=columns,
        label=label,
        unit=unit,
        lower_is_better=lower_is_better,
    )
    origin = Origin(
        name=check_name(save),
        machine=machine,
        date=None if date is None else run_date("--date", date),
        commit=git_commit,
        repository=github_repo,
    )
    console = Console()
    store = open_store(results_dir, console)
    if history := history_of(files, how, suite, origin):
        added, run = store_history(history, store), history.runs[-1]
        known = len(history.runs) - added
        console.say(
            f"stored {added} of {len(history.runs)} runs under {origin.name}"
            f"{f'; {known} had been imported before' if known else ''}. The latest follows."
        )
    else:
        run = store.save(import_run(files, how, suite, origin))
        console.say(f"stored {store.path_of(run)}")
    print(render_run(run, style), end="")
    if code := policy.code_for(result.status for result in run.results):
        raise typer.Exit(code)
