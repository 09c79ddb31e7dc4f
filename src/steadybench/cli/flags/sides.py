"""The flags that say what differs between the sides of a comparison."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated

import typer
from msgspec.structs import replace

from steadybench.cli.flags import shared
from steadybench.model.errors import InputError
from steadybench.model.plan import WORKING_TREE, Variant
from steadybench.suites.config import Config

_Many = list[str] | None


def _flag(metavar: str, text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar=metavar, help=text)
    return option


@dataclass(frozen=True)
class Sides:
    base_env: Annotated[_Many, _flag("K=V", "A variable for the base side; repeatable.")] = None
    new_env: Annotated[_Many, _flag("K=V", "A variable for every new side; repeatable.")] = None
    base: Annotated[str | None, _flag("VARIANT", "The base side, from the config file.")] = None
    new: Annotated[_Many, _flag("VARIANT", "A new side, from the config file; repeatable.")] = None
    base_ref: Annotated[
        str | None, _flag("REF", "The base side's commit. Alone: against the files as they are.")
    ] = None
    new_ref: Annotated[_Many, _flag("REF", "A new side's commit; repeatable.")] = None
    base_python: Annotated[
        str | None, _flag("PATH", "The base side's interpreter, or its virtual environment.")
    ] = None
    new_python: Annotated[_Many, _flag("PATH", "A new side's interpreter; repeatable.")] = None

    def variants(self, config: Config, common: Variant) -> tuple[Variant, ...]:
        """The base first. Flags win over the config file, and a side's own over common ones."""

        def side(env: dict[str, str], *flags: str | None) -> Variant:
            name, ref, python = flags
            own = Variant(env=env, ref=ref, python=python)
            return config.variant(name).overlaid(common).overlaid(own)

        named = self.base, self.base_ref, self.base_python
        if "" in (*named, *(self.new or ()), *(self.new_ref or ()), *(self.new_python or ())):
            raise InputError("a side's variant, ref or interpreter is empty; is a variable unset?")
        base_env = shared.variables("--base-env", self.base_env)
        new_env = shared.variables("--new-env", self.new_env)
        base = side(base_env, self.base, self.base_ref, self.base_python)
        base = replace(base, name=base.name or base.ref or self.base_python or "")
        news = [side(new_env, *flags) for flags in self._new_sides()]
        if base.ref is not None:
            source, colon, _ = base.ref.partition(":")
            as_it_is = source + colon + WORKING_TREE if source in config.sources else WORKING_TREE
            news = [replace(one, ref=as_it_is) if one.ref is None else one for one in news]
        elif not config.sources and any(one.ref for one in news):
            base = replace(base, ref="HEAD")
        return base, *_named(news, self.new_python)

    def two(self, config: Config, common: Variant, command: str) -> tuple[Variant, ...]:
        if len(self._new_sides()) > 1:
            raise InputError(f"{command} takes one new side; only ab takes several")
        return self.variants(config, common)

    def _new_sides(self) -> list[tuple[str | None, ...]]:
        """A flag that is given once holds for every side. Repeated ones go together in order."""
        given = {"--new": self.new, "--new-ref": self.new_ref, "--new-python": self.new_python}
        repeated = {flag: len(each) for flag, each in given.items() if each and len(each) > 1}
        count = max(repeated.values(), default=1)
        if len(set(repeated.values())) > 1:
            counts = " and ".join(f"{flag} {times} times" for flag, times in repeated.items())
            raise InputError(f"{counts} do not pair up; give each once, or once for every side")
        columns: list[list[str | None]] = [[*each] if each else [None] for each in given.values()]
        return list(zip(*(each * (count // len(each)) for each in columns), strict=True))


def _named(sides: list[Variant], pythons: _Many) -> list[Variant]:
    """Each by what tells it from the others."""
    facts = [(one.name, one.ref, one.python if pythons else None) for one in sides]
    differing = [len(set(column)) > 1 for column in zip(*facts, strict=True)]
    times: Counter[str] = Counter()
    named = []
    for side, own in zip(sides, facts, strict=True):
        telling = [fact for fact, differs in zip(own, differing, strict=True) if fact and differs]
        name = " ".join(telling) or next(filter(None, own), "")
        times[name] += 1
        named.append(replace(side, name=f"{name} ({times[name]})" if times[name] > 1 else name))
    return named
