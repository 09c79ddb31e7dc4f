"""Two kinds of flag that typer's annotations cannot declare."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from typer.core import TyperOption

from steadybench.cli.help import SectionedCommand


class OptionalValue(NamedTuple):
    """Of a flag that may stand alone, as `--output-html` may."""

    implied: str
    is_value: Callable[[str], bool]  # of the next word, which may also be the command's argument


class CommandParser(SectionedCommand):
    """A command's module may have a subclass, `Parser`. The keys are its parameters' names."""

    words_per_use: ClassVar[Mapping[str, int]] = {}  # of repeatable flags such as `-L NAME A,B`
    optional_values: ClassVar[Mapping[str, OptionalValue]] = {}

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        for parameter in self.params:
            parameter.nargs = self.words_per_use.get(parameter.name or "", parameter.nargs)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, self._with_implied_values(args))

    def _with_implied_values(self, words: list[str]) -> list[str]:
        """Typer's parser has no optional values, so a flag that stands alone is given its own."""
        valued = (one for one in self.params if isinstance(one, TyperOption) and not one.is_flag)
        options = {flag: option for option in valued for flag in option.opts}
        words, place = list(words), 0
        while place < len(words) and words[place] != "--":
            option, place = options.get(words[place]), place + 1
            if option is None:
                continue
            optional = self.optional_values.get(option.name or "")
            if optional and not (place < len(words) and optional.is_value(words[place])):
                words.insert(place, optional.implied)
            place += option.nargs
        return words
