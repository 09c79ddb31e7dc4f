"""`--help`, with commands and flags under the task that they serve."""

from collections.abc import Iterable, Mapping
from typing import Any

from typer.core import TyperCommand

Entry = tuple[str, str]  # as help shows it, and what it says

# A flag that is not named here is particular to its command, and comes first.
FLAG_SECTIONS = {
    "What to measure": (
        "--pytest --asv --python --config --filter --suite --metric --env --variant --ref "
        "--commits --list"
    ),
    "What to compare": (
        "--base-ref --new-ref --base-env --new-env --base-python --new-python --base --new "
        "--compare --reference --no-reference --compare-max --any-machine --any-arguments"
    ),
    "Finding the cause": "--profile --count --no-explain",
    "How closely to measure": (
        "--threshold --budget --max-pairs --iterations --method --cpus --timeout --no-check "
        "--no-confirm"
    ),
    "The report": "--format --full --chart --plot --fail-on --verbose",
    "Storing results": (
        "--save --no-save --results-dir --machine --resume --remote --branch --git-commit "
        "--github-repo"
    ),
    "GPU runtimes, and the built-in suite": (
        "--backend --device --preset --sycl --adapter --driver --without-gpu --target"
    ),
    "Several machines": "--shard --executor --slurm-jobs --slurm",
    "Flags of Intel's scripts": (
        "--umf --pytorch-root --offload-prefix --sycl-perf-tests-dir --relative-perf "
        "--compare-type --iterations-stddev --stddev-threshold --exit-on-failure --dry-run "
        "--flamegraph --output-markdown --output-html --output-dir --produce-github-summary "
        "--archive-baseline-after --archive-pr-after --timestamp-override --detect-version "
        "--log-level"
    ),
}
_FEW_FLAGS = 24  # fit on a screen, where headings would only be in the way
_OTHER_FLAGS = "Options"


class SectionedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        shown = ((one, one.get_help_record(ctx)) for one in self.get_params(ctx))
        entries = {one.opts[0]: entry for one, entry in shown if entry}
        flags = {name: entry for name, entry in entries.items() if name.startswith("-")}
        if len(flags) <= _FEW_FLAGS:
            super().format_options(ctx, formatter)
            return
        arguments = [entry for name, entry in entries.items() if name not in flags]
        sections = {
            title: [flags.pop(name) for name in names.split() if name in flags]
            for title, names in FLAG_SECTIONS.items()
        }
        write_sections(formatter, {"Arguments": arguments, _OTHER_FLAGS: flags.values()} | sections)


def write_sections(formatter: Any, sections: Mapping[str, Iterable[Entry]]) -> None:
    for title, entries in sections.items():
        if listed := list(entries):
            with formatter.section(title):
                formatter.write_dl(listed)
