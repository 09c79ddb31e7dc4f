"""Every format. To add one, write its module in `known/` and give its name a line here."""

from importlib import import_module

from steadybench.formats.traits import Format
from steadybench.model.errors import FormatError, nearest

READERS = (
    "regex",
    "jsonl",
    "compute-benchmarks",
    "google-benchmark",
    "hyperfine",
    "pytest-benchmark",
    "llama-bench",
    "sycl-bench",
    "gromacs",
    "benchdnn",
    "umf",
    "pytorch",
    "sycl-perf",
    "upstream",
    "nvbench",
    "nccl-tests",
    "nvbandwidth",
    "babelstream",
    "clpeak",
    "csv",
    "catch2",
    "criterion",
    "go",
    "bencher",
    "github-action-benchmark",
    "asv",
)
FORMATS = ("wall", "serve", *READERS)


def format_named(name: str, among: tuple[str, ...] = FORMATS) -> Format:
    """Its module is loaded now, so that a command pays only for the formats that it uses."""
    if name not in among:
        advice = nearest(name, among) or f"; there are {', '.join(among)}"
        raise FormatError(f"no format is named {name!r}{advice}")
    found: Format = import_module(f"{__package__}.known.{name.replace('-', '_')}").FORMAT
    return found
