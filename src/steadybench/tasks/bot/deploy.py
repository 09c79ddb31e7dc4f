"""The dashboard job's last step."""

from pathlib import Path

from steadybench.git import commits
from steadybench.github import pages
from steadybench.github.repository import ACTIONS_LOGIN
from steadybench.github.workflow_run import WorkflowRun
from steadybench.model.progress import Progress


def deploy_site(workflow: WorkflowRun, history: Path, artifact: int, progress: Progress) -> str:
    """`history` is the checkout of the results branch that the site was built from."""
    commit, identity = commits.resolve(history, "HEAD"), workflow.identity(progress)
    with workflow.repository(ACTIONS_LOGIN, progress) as repository:
        address = pages.deploy(repository, artifact, commit, identity, progress) or ""
    workflow.set_output("page_url", address)
    return address
