"""SYCL Performance Tests: cases from the RUN comments of the tests' sources, as lit reads them."""

import ast
import re
import shlex
from collections.abc import Iterator, Set
from pathlib import Path

from msgspec.structs import replace

from steadybench.model.benchmark import Benchmark, Info
from steadybench.model.errors import InputError
from steadybench.suites.cases import SuiteCase
from steadybench.suites.upstream import SYCL_PERF

_DIRECTIVE = re.compile(
    r"^\s*//\s*(?:(?:BENCHMARK|PERF)-(?=D))?(RUN|REQUIRES|UNSUPPORTED|DESCRIPTION):(.*)",
    re.MULTILINE,
)
# A run-time test gives its title and its description to its harness.
_HARNESS = re.compile(r'perf::Benchmark \w+\(\s*argc,\s*argv,(?:\s*"[^"]*")+,((?:\s*"[^"]*")+)')
_CONDITIONAL = re.compile(r"%if\s+([^%]+)%\{((?:(?!%if).)*?)%\}(?:\s*%else\s*%\{(.*?)%\})?")
_SUBSTITUTION = re.compile(r"%(?:\{[\w-]+\}|/?[A-Za-z_]\w*|%)")
_COMPILE_SPREAD = 0.05
# The test runner's families that are not the first word of their architectures' names.
_FAMILIES = {
    "gen11": ("icl", "icllp"),
    "gen12": ("adl_n", "adl_p", "adl_s", "mtl_h", "rkl", "rpl_s", "tgl", "tgllp"),
    "dg2": ("acm_g10", "acm_g11", "acm_g12"),
    "pvc-vg": ("pvc_vg",),
}
# Inherited variables that would change what the compiler does.
_COMPILER_VARIABLES = ("SYCL_*", "CCACHE*", "CPATH", "C*_INCLUDE_PATH", "LIBRARY_PATH")


def features_of(adapter: str, architecture: str) -> set[str]:
    """What REQUIRES and UNSUPPORTED are judged against."""
    backend = adapter.removesuffix("_v2")
    found = {"true", "linux", "gpu", "enable-perf-tests", backend, f"arch-{architecture}"}
    if adapter == "level_zero_v2":
        found.add("level_zero_v2_adapter")
    if architecture.startswith("intel_gpu_"):
        chip = architecture.removeprefix("intel_gpu_")
        families = (name for name, chips in _FAMILIES.items() if chip in chips)
        found |= {"gpu-intel", f"gpu-intel-{next(families, chip.partition('_')[0])}"}
    return found


def perf_cases(folder: Path, features: Set[str], compiler: str) -> list[SuiteCase]:
    cases: list[SuiteCase] = []
    for source in sorted(folder.rglob("*.cpp")):
        test = source.relative_to(folder).with_suffix("").as_posix()
        try:
            cases += _cases_of(source, test, features, compiler)
        except ValueError as error:
            raise InputError(f"{source}: {error}") from None
    return cases


def _cases_of(source: Path, test: str, features: Set[str], compiler: str) -> Iterator[SuiteCase]:
    text = source.read_text(encoding="utf-8-sig", errors="replace")
    directives: dict[str, list[str]] = {}
    for kind, rest in _DIRECTIVE.findall(text):
        lines = directives.setdefault(kind, [])
        continued = lines.pop()[:-1] if lines and lines[-1].endswith("\\") else ""
        lines.append(continued + rest.strip())
    required, unsupported = (
        [_holds(part, features) for line in directives.get(kind, ()) for part in line.split(",")]
        for kind in ("REQUIRES", "UNSUPPORTED")
    )
    adapters = None if all(required) and not any(unsupported) else ()
    harness = _HARNESS.search(text)
    stated = "".join(harness[1].split('"')[1::2]) if harness else ""
    info = Info(group=test, description=" ".join(directives.get("DESCRIPTION", [stated])))
    for line in directives.get("RUN", ()):
        line = _CONDITIONAL.sub(lambda m: m[2] if _holds(m[1], features) else m[3] or "", line)
        if ("%{run" in line or "perf_compile.py" in line) and not line.startswith("echo "):
            benchmark = _benchmark(shlex.split(line), source, test, compiler, info)
            yield SuiteCase(benchmark=benchmark, adapters=adapters, direct="%{run" not in line)


def _benchmark(words: list[str], source: Path, test: str, compiler: str, info: Info) -> Benchmark:
    env, command = _command(words, source, test, compiler)
    if any(word.startswith("%{run") for word in words):
        name = f"sycl_perf {test} {_option(command, '--variant')}".rstrip()
        benchmark = Benchmark(suite=SYCL_PERF, name=name).changed(
            command=command,
            info=replace(info, tags=("SYCL", "micro", "latency")),
            label=f"{name} {{label}}",
            spread=_COMPILE_SPREAD if test.startswith("KernelCompiler/") else None,
        )
    else:
        # The runner repeats launches itself, so each one compiles once.
        end = command.index("--")
        command = (*command[:end], "--warmup", "0", "--reps", "1", *command[end:])
        own = _option(command[:end], "--benchmark-name") or _option(command[:end], "--name")
        name = f"sycl_compile {own}"
        benchmark = Benchmark(suite=SYCL_PERF, name=name).changed(
            command=command,
            info=replace(info, tags=("SYCL", "compile")),
            label="sycl_compile {label}",
            spread=_COMPILE_SPREAD,
            unset=_COMPILER_VARIABLES,
            prepare=(("mkdir", "-p", f"{{path}}/{test}"), command),
        )
    unknown = [word for word in command if _SUBSTITUTION.search(word) or word in ("|", "&&", ">")]
    error = f"{source}: its RUN line needs lit for {unknown[0]!r}" if unknown else None
    return benchmark.changed(format="sycl-perf", env=env, error=error)


def _command(
    words: list[str], source: Path, test: str, compiler: str
) -> tuple[dict[str, str], tuple[str, ...]]:
    whole_words = {
        "%{run}": [],
        "%{run-unfiltered-devices}": [],
        "%{build}": [compiler, "-fsycl", str(source)],
        "%clangxx": [compiler],
        "%python": ["python3"],
    }
    parts = {"t": f"{{path}}/{test}/t", "s": str(source), "S": str(source.parent)}
    command = [
        re.sub(r"%/?([tsS])", lambda found: parts[found[1]], part)
        for word in words
        for part in whole_words.get(word, [word])
    ]
    env = {}
    while command and (command[0] == "env" or re.match(r"\w+=", command[0])):
        name, assigned, value = command.pop(0).partition("=")
        if assigned:
            env[name] = value
    if not command:
        raise ValueError("a RUN line names no program")
    return env, tuple(command)


def _option(command: tuple[str, ...], flag: str) -> str:
    for word, following in zip(command, (*command[1:], ""), strict=True):
        if word == flag or word.startswith(f"{flag}="):
            return word.removeprefix(flag)[1:] or following
    return ""


def _holds(expression: str, features: Set[str]) -> bool:
    """Evaluates names joined by !, &&, || and parentheses."""

    def word(found: re.Match[str]) -> str:
        operators = {"!": " not ", "&&": " and ", "||": " or "}
        return operators.get(found[0]) or f" {found[0] in features} "

    def value(node: ast.expr) -> bool:
        match node:
            case ast.Constant(bool() as truth):
                return truth
            case ast.UnaryOp(ast.Not(), operand):
                return not value(operand)
            case ast.BoolOp(operator, operands):
                return (all if isinstance(operator, ast.And) else any)(map(value, operands))
        raise SyntaxError

    try:
        python = re.sub(r"!|&&|\|\||[^\s!&|()]+", word, expression).strip() or "False"
        return value(ast.parse(python, mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"cannot read the condition {expression.strip()!r}") from None
