"""What a provider is told, and the one place where a variant is applied to a benchmark."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from steadybench.bench.launch import INCLUDE
from steadybench.model.benchmark import Benchmark, Launch, Tree
from steadybench.model.errors import InputError
from steadybench.model.plan import Checkout, Request, Variant
from steadybench.model.progress import Progress
from steadybench.model.secrets import secrets_in
from steadybench.plan import redirection
from steadybench.plan.inspection import Inspector
from steadybench.runner.process.launcher import Launcher
from steadybench.suites.config import Config
from steadybench.suites.entries import filled_launch, texts_of
from steadybench.suites.matrix import names_in, substitute
from steadybench.suites.toolchain import Toolchain, toolchain_of

_INTERPRETERS = {"python", "python3"}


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
        return self.request.folder or self.config.folder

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
        python = self.variant.python
        own = replace(
            own,
            command=with_interpreter(own.command, python),
            prepare=tuple(with_interpreter(command, python) for command in own.prepare),
        )
        own = self._toolchain.under(own, sycl=sycl, libraries=libraries)
        if moved and self.variant.ref is not None and self.checkouts:
            return redirection.moved(own, next(iter(self.checkouts.values())))
        return own

    def on_own_code(self, benchmark: Benchmark) -> Benchmark:
        """One of the user's own, which must not take this side's code from the working tree."""
        checkouts = list(self.checkouts.values())
        trees = tuple(
            Tree(str(one.path), str(one.origin or ""), one.differing) for one in checkouts
        )
        if not trees:
            return benchmark
        launch = redirection.redirected(benchmark.launch, checkouts)
        return benchmark.changed(launch=launch, trees=trees)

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


def with_interpreter(command: tuple[str, ...], python: str | None) -> tuple[str, ...]:
    """A side's own interpreter stands in for `python` and `python3`."""
    return (python, *command[1:]) if python and {*command[:1]} & _INTERPRETERS else command
