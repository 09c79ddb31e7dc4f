"""How much is read. Within these limits a reader needs well under 1 GiB of memory."""

from pathlib import Path

from steadybench.model.errors import FormatError

MAX_BYTES = 64 * 2**20
MAX_VALUES = 4_000_000  # a parsed value takes up to 200 bytes, however short its text
MAX_RESULTS = 100_000


def read_limited(path: Path) -> bytes:
    """Also for pipes and devices, whose size is not known beforehand."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    check_size(len(data), str(path))
    return data


def check_size(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise FormatError(f"{source}: larger than the limit of {MAX_BYTES // 2**20} MiB")


def check_values(text: str, source: str, marks: str = ",[{") -> None:
    """Bounds the number of values in JSON or a table by the marks that set them off."""
    if len(text) > MAX_VALUES and sum(map(text.count, marks)) > MAX_VALUES:
        raise FormatError(f"{source}: more values than the limit of {MAX_VALUES:,}")


def check_results(count: int, source: str) -> None:
    if count > MAX_RESULTS:
        raise FormatError(f"{source}: more results than the limit of {MAX_RESULTS:,}")
