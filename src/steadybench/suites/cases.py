"""A case of one of Intel's suites: a benchmark, and the rules for where it runs."""

from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from steadybench.model.benchmark import Benchmark, Parameters
from steadybench.suites.entries import (
    BenchmarkTable,
    Name,
    Variables,
    expand,
    variables_of,
    words_of,
)
from steadybench.suites.matrix import Headroom, as_text
from steadybench.suites.tables import Table


class SuiteCase(Struct, frozen=True, kw_only=True):
    """Its benchmark still holds "{path}", "{data}", "{workdir}" and "{iterations}"."""

    benchmark: Benchmark
    adapters: tuple[str, ...] | None = None  # None: any
    not_adapters: tuple[str, ...] = ()
    devices: str = "any"  # or part of an architecture's name, or that after "not-"
    not_with: dict[str, str] = {}  # variables that it is known to break under
    core: bool = False  # also in the Core preset
    optional: bool = False  # Intel's scripts often do not build it
    oneapi: bool = False  # needs oneMKL or oneDNN
    offload: bool = False  # needs LLVM's Offload library
    direct: bool = False  # does not go through Unified Runtime
    listed: str | None = None  # regex: stands for each such name that the program lists
    newer: dict[str, str] = {}  # arguments, and what replaces them if --help names that flag
    enabled: bool | None = None  # the user's word, which overrules the rules above

    def applies(self, adapter: str, architecture: str, *, offload: bool) -> bool:
        if self.enabled is not None:
            return self.enabled
        if adapter in self.not_adapters or (self.offload and not offload):
            return False
        if self.adapters is not None and adapter not in self.adapters:
            return False
        family = self.devices.removeprefix("not-")
        return family == "any" or (family in architecture) == (family == self.devices)


class CaseTable(BenchmarkTable, frozen=True, kw_only=True):
    arguments: str = ""  # after the command, which a suite's defaults may give
    rule: tuple[dict[str, Any], ...] = ()
    adapters: tuple[str, ...] | None = None
    not_adapters: tuple[str, ...] = ()
    devices: Name = "any"
    not_with: dict[str, str] = field(default_factory=dict)
    optional: bool = False
    oneapi: bool = False
    listed: str | None = None
    newer: dict[str, str] = field(default_factory=dict)


class _RuleTable(Struct, frozen=True, kw_only=True):
    when: dict[str, str | int | list[str | int]]
    omit: bool = False
    adapters: tuple[str, ...] | None = None
    devices: Name | None = None
    core: bool | None = None
    needs_gpu: bool = False
    env: Variables = {}

    def holds(self, values: Parameters) -> bool:
        return all(
            as_text(values[name]) in map(as_text, wanted if isinstance(wanted, list) else [wanted])
            for name, wanted in self.when.items()
        )


_CASE_KEYS = set(CaseTable.__struct_fields__) & set(SuiteCase.__struct_fields__)


def cases_of(
    table: Table, entry: CaseTable, allowance: Headroom
) -> list[tuple[Parameters, SuiteCase]]:
    words = words_of(table, "command", entry.command)
    words += words_of(table, "arguments", entry.arguments) if entry.arguments else ()
    expanded = expand(table, replace(entry, command=list(words)), allowance)
    rules = [_rule(part, expanded[0][0]) for part in table.each("rule")]
    conditions = {key: getattr(entry, key) for key in _CASE_KEYS}
    cases = []
    for values, benchmark in expanded:
        holding = [rule for rule in rules if rule.holds(values)]
        if any(rule.omit for rule in holding):
            continue
        case = SuiteCase(benchmark=benchmark, **conditions)
        for rule in holding:
            case = _ruled(case, rule)
        cases.append((values, case))
    return cases


def _rule(table: Table, values: Parameters) -> _RuleTable:
    rule = table.read(_RuleTable)
    for name in rule.when.keys() - values.keys():
        raise table.error(f"when: the matrix has no {name!r}", "when")
    return replace(rule, env=variables_of(table, rule.env))


def _ruled(case: SuiteCase, rule: _RuleTable) -> SuiteCase:
    changes = {key: getattr(rule, key) for key in ("adapters", "devices", "core")}
    benchmark = case.benchmark.changed(
        env=case.benchmark.launch.env | rule.env,
        needs_gpu=case.benchmark.proof.needs_gpu or rule.needs_gpu,
    )
    return replace(case, benchmark=benchmark, **{k: v for k, v in changes.items() if v is not None})
