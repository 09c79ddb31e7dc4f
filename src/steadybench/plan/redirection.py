"""A launch that takes the user's code from a side's checkouts, not from the working tree."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from steadybench.model.benchmark import Launch
from steadybench.model.file_kinds import ENVIRONMENT_MARKS
from steadybench.model.plan import Checkout
from steadybench.runner.builds.recipe import Recipe

_PYTHON_PROJECTS = ("pyproject.toml", "setup.py")
_SEARCH_PATH = re.compile(r"\w*PATH|PERL5LIB|RUBYLIB")
_PYTHON_HOOK = Path(__file__).parents[1] / "runner/builds/python"


def redirected(launch: Launch, checkouts: Sequence[Checkout]) -> Launch:
    """Where a search path leads into a working tree, its checkout's same folder comes first."""
    pairs = [(one.origin, one.path) for one in checkouts if one.origin]
    first: dict[str, list[str]] = {}
    for name, text in launch.environment().items():
        folders = text.split(os.pathsep) if _SEARCH_PATH.fullmatch(name) else ()
        twins = (_twin(folder, *pair) for folder in folders for pair in pairs)
        first[name] = list(filter(None, twins))
    with_python = [one for one in checkouts if one.origin and one.has_python]
    if places := [place for one in with_python for place in (one.origin, one.path)]:
        first["PYTHONPATH"] = [str(_PYTHON_HOOK), *first.get("PYTHONPATH", ())]
        first["STEADYBENCH_TREES"] = list(map(str, places))
    prepend = {name: (*own, *launch.prepend.get(name, ())) for name, own in first.items() if own}
    return replace(launch, prepend=launch.prepend | prepend)


def moved(launch: Launch, checkout: Checkout) -> Launch:
    """It runs in the checkout, and so do the paths in its commands and variables."""
    if (origin := checkout.origin) is None:
        return launch
    places = re.compile(
        rf"(?:(?<![\w./-])|(?<=-[A-Za-z])){re.escape(str(origin))}(?:/[^\s:;,'\"]*)?(?![\w.-])"
    )

    def path(text: str) -> str:
        """What git ignores, such as data, stays where it is, unless `prepare` makes it."""
        twin = _twin(text, origin, checkout.path)
        is_ignored = os.path.lexists(text) and not os.path.lexists(twin or "")
        is_made = any(Path(one).is_relative_to(os.path.normpath(text)) for one in made)
        return twin if twin and (is_made or not is_ignored) else text

    def word(text: str) -> str:
        return path(text) if os.path.lexists(text) else places.sub(lambda m: path(m[0]), text)

    made = Recipe(launch.prepare, launch.environment(), launch.cwd or "").outputs
    prepend = dict(launch.prepend)
    # So even a package that is installed as a copy is taken from the checkout.
    inner = (_twin(one, origin, checkout.path) for one in (*launch.command[-1:], launch.cwd or ""))
    above = [folder for one in inner if one for folder in (Path(one), *Path(one).parents)]
    folders = dict.fromkeys(f for f in (*above, checkout.path) if f.is_relative_to(checkout.path))
    projects = [f for f in folders if any(os.path.isfile(f / name) for name in _PYTHON_PROJECTS)]  # noqa: PTH113
    if projects:
        prepend["PYTHONPATH"] = tuple(str(one) for root in projects for one in (root / "src", root))
    return replace(
        launch,
        command=tuple(map(word, launch.command)),
        prepare=tuple(tuple(map(word, command)) for command in launch.prepare),
        env={name: word(text) for name, text in launch.env.items()},
        cwd=launch.cwd and (_twin(launch.cwd, origin, checkout.path) or launch.cwd),
        prepend=prepend,
    )


def _twin(text: str, origin: Path, checkout: Path) -> str | None:
    """The same place in the checkout. A virtual environment has none."""
    if not os.path.isabs(text):  # noqa: PTH117
        return None
    for path in (Path(os.path.normpath(text)), Path(os.path.realpath(text))):
        if path.is_relative_to(origin) and not path.is_relative_to(checkout):
            own = path.relative_to(origin)
            folders = (origin / one for one in (own, *own.parents) if one.parts)
            if any(os.path.lexists(one / mark) for one in folders for mark in ENVIRONMENT_MARKS):
                return None
            return str(checkout / own)
    return None
