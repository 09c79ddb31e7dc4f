"""What a provider is told, and the one place where a variant is applied to a benchmark."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from steadybench.bench.launch import INCLUDE
from steadybench.model.benchmark import Launch
from steadybench.model.errors import InputError
from steadybench.model.plan import Checkout, Request, Variant
from steadybench.model.progress import Progress
from steadybench.model.secrets import secrets_in
from steadybench.plan.inspection import Inspector
from steadybench.runner.process.launcher import Launcher
from steadybench.suites.config import Config
from steadybench.suites.entries import filled_launch, texts_of
from steadybench.suites.matrix import names_in, substitute
from steadybench.suites.toolchain import Toolchain, toolchain_of

_INTERPRETERS = ("python", "python3")
_PYTHON_PROJECTS = ("pyproject.toml", "setup.py")


@dataclass(frozen=True)
class Context:
    """One side, while it is planned."""

    config: Config
    request: Request
    variant: Variant
    launcher: Launcher  # for untimed launches
    progress: Progress
    checkouts: Mapping[str, Checkout] = field(default_factory=dict)

    @cached_property
    def values(self) -> dict[str, str]:
        """What "{name}" stands for on this side."""
        places = {"include": str(INCLUDE), "python": self.variant.python or sys.executable}
        places |= {name: str(checkout.path) for name, checkout in self.checkouts.items()}
        return places | {name: substitute(text, places) for name, text in self.variant.vars.items()}

    @property
    def home(self) -> Path:
        """The folder of the file that says what to measure."""
        return self.request.file.parent if self.request.file else self.config.folder

    @cached_property
    def inspector(self) -> Inspector:
        return Inspector(self.launcher, self.variant.sycl, libraries=bool(self.variant.driver))

    def applied(
        self,
        launch: Launch,
        *,
        sycl: bool = True,
        libraries: Sequence[str] = (),
        moved: bool = False,
    ) -> Launch:
        """`launch` as this side runs it: with its values, variables, toolchain and driver.

        With `moved`, a side that has a ref runs it in the checkout, not in the user's own tree.
        """
        self.require_values(texts_of(launch))
        own = filled_launch(launch, self.values)
        used = " ".join([*own.command, *own.env.values()])
        own = replace(own, secrets=tuple(filter(used.__contains__, secrets_in(self.variant.vars))))
        if self.variant.python and own.command and own.command[0] in _INTERPRETERS:
            own = replace(own, command=(self.variant.python, *own.command[1:]))
        own = self._toolchain.under(own, sycl=sycl, libraries=libraries)
        if moved and self.variant.ref is not None and self.checkouts:
            return _moved(own, next(iter(self.checkouts.values())))
        return own

    def require_values(self, texts: Sequence[str]) -> None:
        """Refuses a "{name}" that other variants fill and this one does not."""
        if not self._unfilled or self.request.listing:
            return
        for name in sorted(self._unfilled & names_in(texts)):
            givers = [own for own, one in self.config.variants.items() if name in one.vars]
            side = repr(self.variant.name) if self.variant.name else "a side with no variant"
            raise InputError(
                f"{self.config.path}: {{{name}}} has no value for {side}; choose a variant whose "
                f"vars give it ({', '.join(givers)}) with --variant, --base or --new"
            )

    @cached_property
    def _unfilled(self) -> set[str]:
        declared = {name for variant in self.config.variants.values() for name in variant.vars}
        return declared - self.values.keys()

    @cached_property
    def _toolchain(self) -> Toolchain:
        return toolchain_of(self.variant, check=not self.request.listing)


def _moved(launch: Launch, checkout: Checkout) -> Launch:
    def inside(text: str) -> str:
        path = Path(os.path.normpath(text))
        if checkout.origin is None or not path.is_relative_to(checkout.origin):
            return text
        return str(checkout.path / path.relative_to(checkout.origin))

    def word(text: str) -> str:
        """What git ignores, such as a virtual environment, stays where it is."""
        return text if os.path.lexists(text) and not os.path.lexists(inside(text)) else inside(text)

    # An editable install would import the user's own files on every side.
    prepend = dict(launch.prepend)
    if any((checkout.path / name).is_file() for name in _PYTHON_PROJECTS):
        prepend["PYTHONPATH"] = (str(checkout.path / "src"), str(checkout.path))
    return replace(
        launch,
        command=tuple(map(word, launch.command)),
        prepare=tuple(tuple(map(word, command)) for command in launch.prepare),
        env={name: word(text) for name, text in launch.env.items()},
        cwd=launch.cwd and inside(launch.cwd),
        prepend=prepend,
    )
