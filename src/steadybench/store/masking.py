"""A stored run without the secrets that an older release, or another tool, left in it."""

import marshal
from functools import lru_cache
from operator import attrgetter

from msgspec import structs

from steadybench.model.run import Run
from steadybench.model.secrets import masked, secrets_of_launch

_LAUNCH = attrgetter("suite", "benchmark", "label", "command", "env")


def masked_run(run: Run) -> Run:
    """Few runs hold a secret, and searching all of each would take longer than reading it.

    The output of a result that did not fail is left to `Run.to_json`, which alone shows it.
    The reader's variables play no part, since what is read is compared and cached.
    """
    remarked = [one for one in run.results if one.status != "ok" or one.notes]
    texts = {text for one in remarked for text in (one.reason, *one.notes)}
    outputs = {one.output for one in remarked if one.status != "ok"}
    rest = [structs.replace(run, results=()), *texts, *outputs]
    # Version 2 gives equal data equal bytes, and takes text that is not UTF-8.
    launches = marshal.dumps(list(map(_LAUNCH, run.results)), 2)
    has_secret = _has_secret(launches) or masked(rest, inherited=False) != rest
    return masked(run, inherited=False) if has_secret else run


@lru_cache(maxsize=4)
def _has_secret(launches: bytes) -> bool:
    """Most runs have the very labels, commands and variables of the one before."""
    return any(
        secrets_of_launch((*names, *command), *env.items())
        for *names, command, env in marshal.loads(launches)
    )
