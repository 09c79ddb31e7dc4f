"""The config file: the user's own benchmarks, variants, sources and settings of suites."""

from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from steadybench.formats.checks import metrics_problem
from steadybench.formats.registry import FORMATS
from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import InputError, nearest
from steadybench.model.plan import Source, Variant
from steadybench.suites.entries import (
    BenchmarkTable,
    Command,
    Metrics,
    Name,
    Variables,
    expand,
    variables_of,
    words_of,
)
from steadybench.suites.matrix import PLACEHOLDER, Headroom, as_text, names_in
from steadybench.suites.paths import anchored
from steadybench.suites.settings import SuiteSettings, settings_of
from steadybench.suites.tables import Table, read_table

DEFAULT_FILE = Path("steadybench.toml")


class Config(Struct, frozen=True, kw_only=True):
    """Paths in it are absolute, or begin with the "{name}" of a source."""

    path: Path | None = None
    folder: Path = field(default_factory=Path.cwd)
    benchmarks: tuple[Benchmark, ...] = ()
    variants: dict[str, Variant] = {}
    sources: dict[str, Source] = {}
    suites: dict[str, SuiteSettings] = {}
    architecture: str = ""  # the device's, in place of asking the toolchain
    reference: str | None = None  # the variant that `run` measures beside the one under test
    metrics: tuple[str, ...] = ()  # of every benchmark that has them and names none

    def variant(self, name: str | None) -> Variant:
        if name is None:
            return Variant()
        if name in self.variants:
            return self.variants[name]
        if self.path is None:
            raise InputError(f"no variant {name!r}: there is no {DEFAULT_FILE}, and no --config")
        known = f"; it has {', '.join(self.variants) or 'none'}"
        raise InputError(f"{self.path}: no [variant.{name}]{nearest(name, self.variants) or known}")


class _TopTable(Struct, kw_only=True):
    benchmark: Any = None
    variant: Any = None
    source: Any = None
    suite: Any = None
    architecture: str = ""
    reference: Name | None = None
    metrics: Metrics = ()


class _VariantTable(Struct, kw_only=True):
    env: Variables = {}
    sycl: Name | None = None
    adapter: Name | None = None
    driver: Name | None = None
    workdir: Name | None = None
    ref: Name | None = None
    python: Name | None = None
    vars: dict[str, str | int | float | bool] = {}


class _SourceTable(Struct, kw_only=True):
    git: Name
    build: tuple[Command, ...] = ()


def load_config(path: Path | None) -> Config:
    """With no path: steadybench.toml if there is one, else an empty config."""
    if path is None and not DEFAULT_FILE.exists():
        return Config()
    path = path or DEFAULT_FILE
    root, folder, allowance = read_table(path), path.parent.resolve(), Headroom()
    top = root.read(_TopTable)
    if problem := top.metrics and metrics_problem("serve", top.metrics):
        raise root.error(problem, "metrics")
    sources = {name: _source(name, table, folder) for name, table in root.named("source")}
    config = Config(
        path=path,
        folder=folder,
        sources=sources,
        architecture=top.architecture,
        metrics=top.metrics,
    )
    variants = {name: _variant(name, table, config) for name, table in root.named("variant")}
    config = replace(config, variants=variants)
    config = replace(
        config,
        reference=top.reference,
        benchmarks=_benchmarks(root, config, allowance),
        suites={
            name: settings_of(name, table, folder, sources, allowance)
            for name, table in root.named("suite")
        },
    )
    if top.reference and top.reference not in config.variants:
        hint = nearest(top.reference, config.variants)
        raise root.error(f"reference: there is no [variant.{top.reference}]{hint}", "reference")
    return config


def _source(name: str, table: Table, folder: Path) -> Source:
    fields = table.read(_SourceTable)
    if not PLACEHOLDER.fullmatch(f"{{{name}}}"):
        raise table.error(f"a source's name is letters, digits, - and _, not {name!r}")
    if "://" in fields.git or fields.git.startswith("git@"):
        raise table.error("git takes the folder of a local clone, not an address", "git")
    build = tuple(words_of(table, "build", command) for command in fields.build)
    return Source(name=name, git=anchored(table, "git", fields.git, folder, ()), build=build)


def _variant(name: str, table: Table, config: Config) -> Variant:
    fields = table.read(_VariantTable)
    paths: dict[str, Any] = {
        key: anchored(table, key, text, config.folder, config.sources)
        for key in ("sycl", "driver", "workdir")
        if (text := getattr(fields, key))
    }
    python = fields.python
    if python and ("/" in python or (config.folder / python).is_dir()):
        python = str(anchored(table, "python", python, config.folder, config.sources))
    return Variant(
        name=name,
        env=variables_of(table, fields.env),
        adapter=fields.adapter,
        ref=fields.ref,
        python=python,
        vars={key: _value(table, key, value, config) for key, value in fields.vars.items()},
        **paths,
    )


def _value(table: Table, name: str, value: str | float, config: Config) -> str:
    if name in config.sources:
        raise table.error(f"vars: {name!r} is also the name of a source", "vars")
    if name not in (used := names_in([table.text])):
        raise table.error(f"vars: nothing uses {{{name}}}{nearest(name, used)}", "vars")
    if "\0" in as_text(value):
        raise table.error("vars holds a NUL character", "vars")
    return as_text(value)


def _benchmarks(root: Table, config: Config, allowance: Headroom) -> tuple[Benchmark, ...]:
    benchmarks: list[Benchmark] = []
    defined_by: dict[tuple[str, str], Table] = {}
    variables = {name for variant in config.variants.values() for name in variant.vars}
    for table in root.each("benchmark"):
        entry = _with_metrics(table.read(BenchmarkTable), config.metrics)
        for name in entry.matrix.keys() & config.sources.keys():
            raise table.error(f"matrix: {name!r} is also the name of a source", "matrix")
        for name in entry.matrix.keys() & variables:
            raise table.error(f"matrix: {name!r} is also in a variant's vars", "matrix")
        for parameters, benchmark in expand(table, entry, allowance):
            if benchmark.key in defined_by:
                raise _clash(table, defined_by[benchmark.key], benchmark.name)
            defined_by[benchmark.key] = table
            cwd = anchored(table, "cwd", benchmark.launch.cwd or ".", config.folder, config.sources)
            sweep = entry.name if parameters else ""
            benchmarks.append(benchmark.changed(cwd=str(cwd), parameters=parameters, sweep=sweep))
    return tuple(benchmarks)


def _with_metrics(entry: BenchmarkTable, usual: tuple[str, ...]) -> BenchmarkTable:
    name = entry.format.strip().lower()
    if entry.metric or entry.metrics or name not in FORMATS or metrics_problem(name, usual):
        return entry
    return replace(entry, metrics=usual)


def _clash(table: Table, first: Table, name: str) -> InputError:
    if table is first:
        remedy = "put each matrix name in the name, in braces, and repeat no value"
    else:
        remedy = f"the other is at {first.place('name')}"
    return table.error(f"two benchmarks are named {name!r}; {remedy}", "name")
