"""Which earlier workflow run's site a build may go on from.

It is kept as an artifact and not in the Actions cache, to which every job on the default branch can
write, also one that measures a pull request by hand. An artifact belongs to one run.
"""

from itertools import islice

from msgspec import Struct

from steadybench.github.repository import Repository
from steadybench.github.workflows import FILES

_JOB = "dashboard"
_MOST_RUNS = 5  # the artifacts of older ones have expired


class _Run(Struct):
    id: int


class _Job(Struct):
    name: str
    conclusion: str | None = None


def run_with_site(repository: Repository) -> int | None:
    """The latest scheduled night whose dashboard job succeeded.

    Nothing that a pull request does starts such a run. That job ends by replacing any artifact of
    its name, so none that a measuring runner has planted is left either.
    """
    pages, path = repository.client.pages, f"{repository.path}/actions"
    nights = pages(
        f"{path}/workflows/{FILES['nightly']}/runs", _Run, "workflow_runs", event="schedule"
    )
    for night in islice(nights, _MOST_RUNS):
        if _Job(_JOB, "success") in pages(f"{path}/runs/{night.id}/jobs", _Job, "jobs"):
            return night.id
    return None
