"""What a provider is told, and the one place where a variant is applied to a benchmark."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from steadybench.model.benchmark import Launch
from steadybench.model.plan import Checkout, Request, Variant
from steadybench.model.progress import Progress
from steadybench.plan.inspection import Inspector
from steadybench.runner.process import Launcher
from steadybench.suites.config import Config
from steadybench.suites.entries import filled_launch
from steadybench.suites.toolchain import Toolchain, toolchain_of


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
        return {name: str(checkout.path) for name, checkout in self.checkouts.items()}

    @cached_property
    def _toolchain(self) -> Toolchain:
        return toolchain_of(self.variant, check=not self.request.listing)

    @cached_property
    def inspector(self) -> Inspector:
        return Inspector(self.launcher, self.variant.sycl, libraries=bool(self.variant.driver))

    def applied(
        self, launch: Launch, *, sycl: bool = True, libraries: Sequence[str] = ()
    ) -> Launch:
        """`launch` as this side runs it: with its values, variables, toolchain and driver."""
        own = filled_launch(launch, self.values)
        return self._toolchain.under(own, sycl=sycl, libraries=libraries)
