"""What a file of cases may name its implementations. Only setting a case up would tell for sure."""

import ast
from collections.abc import Iterator
from pathlib import Path

from steadybench.bench.cases import LONGEST_SHOWN


def possible_names(file: Path) -> tuple[str, ...]:
    """The short texts in it and the neighbours that it imports; none unless they use `versus`."""
    nodes = list(_nodes(file, set()))
    if not any("versus" in (getattr(n, "attr", ""), getattr(n, "name", "")) for n in nodes):
        return ()
    texts = (one.value for one in nodes if isinstance(one, ast.Constant))
    names = {text for text in texts if isinstance(text, str) and len(text) <= LONGEST_SHOWN}
    return tuple(sorted({"", *names}))


def _nodes(file: Path, seen: set[Path]) -> Iterator[ast.AST]:
    seen.add(file)
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):  # its launch will tell
        return
    for node in ast.walk(tree):
        yield node
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name in getattr(node, "module", None), *(alias.name for alias in node.names):
                neighbour = file.parent / f"{name}.py"
                yield from _nodes(neighbour, seen) if name and neighbour not in seen else ()
