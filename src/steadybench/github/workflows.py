"""The workflow files that `github init` writes."""

import json
import re
import shlex
from collections.abc import Sequence

import jinja2
from msgspec import Struct

from steadybench.github.pages import Publishing
from steadybench.model.errors import InputError

FILES = {kind: f"steadybench-{kind}.yml" for kind in ("comment", "nightly", "manual")}
GATE_FILE = "steadybench.yml"
_CRON = re.compile(r"[\dA-Za-z*/,-]+( [\dA-Za-z*/,-]+){4}", re.ASCII)
_GIT_HOST = re.compile(r"git\+(https://[\w.:-]+)/", re.ASCII)
# GitHub's own labels for Linux. Any other, such as ubuntu-gpu, may be that of a lasting machine.
_HOSTED = {
    *("ubuntu-latest", "ubuntu-slim"),
    *(f"ubuntu-{release}{arm}" for release in ("22.04", "24.04", "26.04") for arm in ("", "-arm")),
}
# GitHub gives these to every self-hosted runner of that system or architecture.
_DEFAULT_LABELS = {"self-hosted", "linux", "windows", "macos", "x64", "arm", "arm64"}
_WITH_PASSWORD = re.compile(r"https?://[^/\s]*@")
_FROM_AN_INDEX = re.compile(r"(?![\w.+-]+\.(?:whl|tar\.gz|zip)\b)\s*\w[^/@]*")


class _Options(Struct, frozen=True, kw_only=True):
    install: str  # what pip is given
    install_secret: str | None  # the name of the secret with which git may read that
    submodules: bool

    @property
    def install_host(self) -> str | None:
        found = _GIT_HOST.search(self.install)
        return found[1] if found else None


class GateOptions(_Options, frozen=True, kw_only=True):
    gate_flags: Sequence[str]
    pip_arguments: Sequence[str]  # what installs the project; empty if it is not a Python one
    python_version: str


class WorkflowOptions(_Options, frozen=True, kw_only=True):
    runners: Sequence[str]
    targets: Sequence[str]
    variables: Sequence[str]
    branch: str
    schedule: str
    hosted: str  # the runner of the jobs that hold a token
    measure_flags: Sequence[str]
    fail_on: str  # this and the threshold are those of `measure_flags`, for the later steps
    threshold: float
    reference: str | None
    pages: Publishing
    dashboard: str | None  # its address, if it is not the repository's Pages site
    deny_cache: bool
    enterprise_server: bool

    @property
    def nightly_fail_on(self) -> str:
        words = self.fail_on.lower().replace(" ", "").split(",")
        return "none" if words == ["none"] else ",".join(dict.fromkeys(["open", *words]))

    @property
    def days_kept(self) -> int:
        """For how long a night's site is kept: past the next night, or else the next week's."""
        return 3 if self.schedule.endswith(" * * *") else 8

    @property
    def places(self) -> list[str]:
        """The flags that say where the results and the dashboard are."""
        link = ["--dashboard-url", self.dashboard] if self.dashboard else []
        return ["--branch", self.branch, "--pages", self.pages, *link]


def workflow_files(options: WorkflowOptions, presets: Sequence[str]) -> dict[str, str]:
    """Each file's text by its name."""
    _check_install(options)
    _check(options)
    template, given = _template("workflow.yml.j2"), {"options": options, "presets": presets}
    return {name: template.render(given, kind=kind) for kind, name in FILES.items()}


def gate_file(options: GateOptions) -> str:
    _check_install(options)
    _check_words(options.install, options.python_version, *options.gate_flags)
    return _template("gate.yml.j2").render(options=options)


def _template(name: str) -> jinja2.Template:
    # GitHub's own expressions use braces.
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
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
    return environment.get_template(name)


def _check_install(options: _Options) -> None:
    if _FROM_AN_INDEX.fullmatch(options.install):
        raise InputError(
            f"--install {options.install} would run whatever has that name on PyPI, where "
            "steadybench is not; give git+URL@COMMIT"
        )
    if _WITH_PASSWORD.search(options.install):
        raise InputError(
            "--install holds a user or a token, which would be committed with the workflows; "
            "keep the token in a secret, and name that with --install-secret"
        )
    if (secret := options.install_secret) is None:
        return
    if not re.fullmatch(r"(?i)(?!GITHUB_|gh[a-z]_\w{30})[A-Z_][A-Z0-9_]*", secret, re.ASCII):
        raise InputError("--install-secret takes the name of a secret of your own, not its value")
    if not options.install_host:
        raise InputError("--install-secret needs an --install of the form git+https://HOST/...")


def _check_words(*words: str) -> None:
    for word in words:
        if not word.strip() or "${{" in word or not word.isprintable():
            raise InputError(f"{word!r} cannot stand in a workflow: give one line, without ${{{{")


def _check(options: WorkflowOptions) -> None:
    reference = () if options.reference is None else (options.reference,)
    _check_words(options.install, options.hosted, *options.places, *options.variables)
    _check_words(*options.measure_flags, *reference)
    if not _CRON.fullmatch(options.schedule):
        raise InputError(f"--schedule takes five cron fields, not {options.schedule!r}")
    if options.hosted.lower() in _DEFAULT_LABELS:
        raise InputError(
            f"self-hosted runners have the label {options.hosted} by default, so one that runs "
            "pull requests' code could get the jobs that hold a token; "
            "give --token-runner another label"
        )
    measures = options.hosted.lower() in (runner.lower() for runner in options.runners)
    if measures and not is_hosted(options.hosted):
        raise InputError(
            f"{options.hosted} would run both pull requests' code and the jobs that hold a token; "
            "give --token-runner another label"
        )
    if options.enterprise_server and (options.deny_cache or options.pages != Publishing.NEVER):
        raise InputError("--enterprise-server goes with neither --deny-cache nor a --pages site")


def is_hosted(label: str) -> bool:
    """Whether GitHub gives each job with this label a fresh machine of its own."""
    return label.lower() in _HOSTED
