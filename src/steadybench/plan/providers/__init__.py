"""Where benchmarks come from. To add a provider, write its module and give it a place here."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from steadybench.model.plan import Plan
from steadybench.plan.context import Context
from steadybench.plan.providers import builtin, config_file, python_file, upstream
from steadybench.suites.upstream import PRESETS as UPSTREAM_PRESETS


class Provider(Protocol):
    """A module with these functions."""

    def suites(self, context: Context) -> Iterable[str]:
        """All its suites, which `--suite` may name."""

    def chosen(self, context: Context) -> Sequence[str]:
        """Those that the user asked for."""

    def provide(self, context: Context, suites: Sequence[str]) -> Plan:
        """Their benchmarks, each through `context.applied`, and what is left out on purpose."""


PROVIDERS: tuple[Provider, ...] = (config_file, python_file, upstream, builtin)
PRESET_NAMES = tuple(dict.fromkeys([*builtin.PRESETS, *UPSTREAM_PRESETS]))
