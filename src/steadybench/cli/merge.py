"""`steadybench merge`."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer
from msgspec import structs

from steadybench.cli import options
from steadybench.cli.console import Console
from steadybench.cli.groups import expanded
from steadybench.cli.judging import History
from steadybench.cli.reporting import Report
from steadybench.cli.storage import open_store
from steadybench.model.errors import InputError
from steadybench.model.run import Run
from steadybench.store.baseline import WINDOW, baseline_for
from steadybench.store.files import read_run
from steadybench.store.folder import Store
from steadybench.store.names import check_name
from steadybench.tasks.cluster.shards import latest_shards, merge, missing_shards
from steadybench.tasks.compare import compare_with


@expanded
def command(
    history: History,
    report: Report,
    parts: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME | FILE...]",
            show_default=False,
            help="The name that the shards were saved under (default: local), or their files.",
        ),
    ] = None,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="The run's name. Default: its shards'.")
    ] = None,
    compare: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A baseline; repeatable. Default: the shards' own."),
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Store the run even if a shard is missing.")
    ] = False,
    within: Annotated[
        int,
        typer.Option(
            metavar="HOURS", min=1, max=100_000, help="How far apart a run's shards may start."
        ),
    ] = 12,
    results_dir: options.ResultsDir = options.DEFAULT_RESULTS_DIR,
) -> None:
    """Join the shards of `run --shard I/N` into one run, store it, and compare it.

    A missing shard's benchmarks count as failed.
    """
    console, rules = Console(), history.rules()
    store = open_store(results_dir, console, history.remote, history.branch)
    run = merge(_shards(store, parts or [save or "local"], timedelta(hours=within)))
    for baseline in compare or ():
        if not store.is_file(baseline):
            store.require(baseline.partition("@")[0])
    name = check_name(save or run.name)
    inherited = [name if baseline == run.name else baseline for baseline in run.baselines]
    run = structs.replace(run, name=name, baselines=tuple(compare or inherited or [name]))
    absent = missing_shards(run)
    if absent and not partial:
        console.warn(
            f"nothing is stored without shard {', '.join(map(str, absent))} of {len(run.merged)}; "
            "merge again when it is there, or give --partial"
        )
    elif any(earlier.merged == run.merged for earlier in store.runs(name, last=WINDOW)):
        raise InputError(f"these shards are already merged into a run of {name}")
    else:
        run = store.save(run)
        console.say(f"stored as {store.path_of(run)}")
    baselines = [baseline_for(store, baseline, run, rules.window) for baseline in run.baselines]
    comparison = compare_with(baselines, run, rules)
    report.write(comparison, with_results=True)
    gap = report.policy.code_for(["missing"] if absent else [])
    raise typer.Exit(max(report.policy.code(comparison), gap))


def _shards(store: Store, parts: list[str], within: timedelta) -> list[Run]:
    name = parts[0]
    if len(parts) == 1 and (stored := store.shards(name)):
        return latest_shards(stored, store.runs(name, last=WINDOW), within)
    if len(parts) == 1 and not store.is_file(name):
        raise InputError(f"no shards of {name!r} in {store.root}; `run --shard I/N` makes them")
    return [read_run(Path(part)) for part in parts]
