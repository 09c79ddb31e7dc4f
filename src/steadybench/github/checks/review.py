"""All the checks of a repository, by section, and what they add up to."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from steadybench.github.checks import installed as workflows
from steadybench.github.checks import runners, settings
from steadybench.github.checks.looking import as_far_as_readable, unknown
from steadybench.github.client import GitHubError
from steadybench.github.repository import Repository
from steadybench.model.errors import ExitCode
from steadybench.model.hardware import Finding


class Review(NamedTuple):
    repository: str
    sections: dict[str, list[Finding]]

    @property
    def _counts(self) -> Counter[str]:
        return Counter(finding.status for section in self.sections.values() for finding in section)

    @property
    def sentence(self) -> str:
        counts = self._counts
        return (
            f"{self.repository}: {counts['unsafe']} unsafe, {counts['unusable']} unusable, "
            f"{counts['unknown']} unknown."
        )

    @property
    def code(self) -> ExitCode:
        if self._counts["unsafe"] or self._counts["unusable"]:
            return ExitCode.REGRESSION
        return ExitCode.FAILURE if self._counts["unknown"] else ExitCode.OK


def findings_of(
    repository: Repository, labels: Sequence[str], branch: str
) -> dict[str, list[Finding]]:
    facts, read = repository.facts(), as_far_as_readable
    try:
        installed = workflows.read_installed(repository, facts.default_branch)
        [branch, *_] = *installed.values("--branch"), branch
        files = list(workflows.file_findings(installed))
        pushes = read(branch, "Contents", settings.branch_findings(repository, branch))
    except GitHubError as error:
        installed, files = workflows.Installed({}), [unknown("the files", "Contents", error)]
        pushes = [unknown("the results branch", "Contents", error)]
    fleet = runners.read_fleet(repository, facts)
    labels = [*installed.values("--runner"), *labels]
    results = [
        *pushes,
        *read("Pages", "Pages", settings.pages_findings(repository, facts, installed)),
    ]
    if installed.deploys:
        results += read("environments", "Actions", settings.environment_findings(repository, facts))
    return {
        "workflows": [
            *settings.feature_findings(facts),
            *read("Actions", "Administration", settings.actions_findings(repository, installed)),
            *files,
            *read("their states", "Actions", workflows.state_findings(repository, installed)),
            *read("secrets", "Secrets", settings.secret_findings(repository, facts, installed)),
        ],
        "runners": [
            *runners.runner_findings(fleet, labels, facts, installed),
            *read(runners.FORKS, "Administration", runners.fork_findings(repository, facts, fleet)),
        ],
        "results": results,
    }
