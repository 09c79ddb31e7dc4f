"""The workflow files that `github init` writes."""

import json
import re
import shlex
from collections.abc import Sequence
from importlib.resources import files

import jinja2
from msgspec import Struct

from steadybench.model.errors import InputError

KINDS = ("comment", "nightly", "manual")
_CRON = re.compile(r"[\dA-Za-z*/,-]+( [\dA-Za-z*/,-]+){4}", re.ASCII)


class WorkflowOptions(Struct, frozen=True, kw_only=True):
    install: str  # what pip is given
    runners: Sequence[str]
    targets: Sequence[str]
    variables: Sequence[str]
    branch: str
    schedule: str
    hosted: str  # the runner of the jobs that hold a token
    measure_flags: Sequence[str] = ()


def workflow_files(options: WorkflowOptions, presets: Sequence[str]) -> dict[str, str]:
    """Each file's text by its name."""
    words = (
        options.install,
        options.branch,
        options.hosted,
        *options.variables,
        *options.measure_flags,
    )
    for word in words:
        if not word.strip() or "${{" in word or not word.isprintable():
            raise InputError(f"{word!r} cannot stand in a workflow: give one line, without ${{{{")
    if not _CRON.fullmatch(options.schedule):
        raise InputError(f"--schedule takes five cron fields, not {options.schedule!r}")
    if options.hosted.lower() in (runner.lower() for runner in options.runners) and not re.match(
        r"ubuntu-", options.hosted
    ):
        raise InputError(
            f"{options.hosted} would run both pull requests' code and the jobs that hold a token; "
            "give --token-runner another label"
        )
    # GitHub's own expressions use braces.
    environment = jinja2.Environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(yaml=json.dumps, shell=shlex.quote, words=shlex.join)
    template = environment.from_string(
        files(__package__).joinpath("workflow.yml.j2").read_text(encoding="utf-8")
    )
    given = {"options": options, "presets": presets}
    return {f"steadybench-{kind}.yml": template.render(given, kind=kind) for kind in KINDS}
