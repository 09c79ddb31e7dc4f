"""`steadybench amend`."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.results_dir import open_store
from steadybench.model.amendment import Amendment
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.report.history.amendments import render_amendments
from steadybench.store.folder import Store
from steadybench.tasks.history import amend as task

app = typer.Typer(
    help="Put a history right. No stored file changes: each amendment is a record with a note, "
    "which every command obeys and `publish` shares.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@dataclass(frozen=True)
class _Folder:
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR
    remote: shared.Remote = None
    branch: shared.Branch = shared.DEFAULT_BRANCH
    style: shared.OutputFormat = shared.Style.TEXT

    def store(self) -> Store:
        return open_store(self.results_dir, Console(), self.remote, self.branch)


@dataclass(frozen=True, kw_only=True)
class _Amending(_Folder):
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why, for whoever reads it later.")]

    def make(self, amend: Callable[[Store, str], Amendment]) -> None:
        if not self.note.strip():
            raise InputError("--note needs a few words, to say why")
        amendment = amend(self.store(), self.note.strip())
        sys.stdout.write(render_amendments([amendment], self.style))
        Console().say(f"recorded in {self.results_dir}; `steadybench publish` shares it")


@app.command()
@expanded
def exclude(
    run: Annotated[
        str,
        typer.Argument(metavar="RUN", help="NAME for its latest, or NAME@COMMIT, @TIME or @ID."),
    ],
    record: _Amending,
) -> None:
    """Leave a bad run out of its name's history."""
    record.make(lambda store, note: task.exclude(store, run, note))


@app.command()
@expanded
def reopen(
    event: Annotated[str, typer.Argument(metavar="EVENT", help="Its id in `changes`.")],
    record: _Amending,
    pattern: shared.Filter = None,
    threshold: shared.Threshold = DEFAULT_THRESHOLD,
) -> None:
    """Undo the acceptance of an event."""
    from steadybench.tasks.history.timelines import stored_event

    def amend(store: Store, note: str) -> Amendment:
        return task.reopen(store, stored_event(store, event, threshold), pattern, note)

    record.make(amend)


@app.command()
@expanded
def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A label or a suite.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Both may hold a matrix's {name}.")],
    record: _Amending,
    suite: Annotated[str | None, typer.Option(metavar="NAME", help="Only in this suite.")] = None,
) -> None:
    """Continue a benchmark's history under its new name."""
    record.make(lambda store, note: task.rename(store, old, new, suite, note))


@app.command()
@expanded
def machine(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The machine that was replaced.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The one that succeeds it.")],
    record: _Amending,
) -> None:
    """Judge a new machine's runs against those that the old one has made."""
    record.make(lambda store, note: task.succeed(store, old, new, note))


@app.command()
@expanded
def undo(
    amendment: Annotated[str, typer.Argument(metavar="ID", help="Its id in `amend list`.")],
    record: _Amending,
) -> None:
    """Take an amendment back."""
    record.make(lambda store, note: task.withdraw(store, amendment, note))


@app.command("list")
@expanded
def list_(folder: _Folder) -> None:
    """List the amendments, and the acceptances that hold."""
    store = folder.store()
    made, void = store.amendments.all, store.void_amendments()
    sys.stdout.write(render_amendments(made, folder.style, void, store.acceptances()))
