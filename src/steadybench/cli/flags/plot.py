"""`--plot FILE`: checked before anything is measured, and drawn after all else is written."""

import os
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from steadybench.cli.streams import complain
from steadybench.model.comparison import Comparison
from steadybench.model.errors import ExitCode, InputError
from steadybench.store.files import write_replacing

_FORMATS = ("png", "svg", "pdf")


def _format_of(path: Path) -> str:
    return path.suffix[1:].lower()


def _checked(path: Path | None) -> Path | None:
    if path is None:
        return None
    if _format_of(path) not in _FORMATS:
        suffixes = ", ".join(f".{name}" for name in _FORMATS)
        raise InputError(f"--plot {path}: the name must end in one of {suffixes}")
    if find_spec("matplotlib") is None:
        raise InputError("--plot needs matplotlib: pip install matplotlib")
    try:
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise InputError(f"--plot {path}: it exists, and is no file that can be replaced")
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"--plot {path}: cannot write there: {error.strerror}") from None
    return path


PlotFile = Annotated[
    Path | None,
    typer.Option(
        "--plot", metavar="FILE", callback=_checked, help="Also draw it: .png, .svg or .pdf."
    ),
]


def save_plot(
    path: Path | None, comparison: Comparison | None, *, with_history: bool = False
) -> ExitCode:
    """A failure is told and has its exit code, but raises nothing. See `panels_of` for the rest."""
    if path is None:
        return ExitCode.OK
    try:
        from steadybench.report.plots.drawing import draw
        from steadybench.report.plots.panels import panels_of

        panels = panels_of(comparison, with_history=with_history) if comparison else []
        if not panels:
            raise InputError("there is no value to draw")
        write_replacing(path.resolve(), draw(panels, _format_of(path)))
    except Exception as error:  # matplotlib has no one type for its errors
        complain(f"--plot {path} was not written: {error}")
        return ExitCode.BAD_INPUT
    return ExitCode.OK
