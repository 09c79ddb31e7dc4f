"""The bot's last step: store what was measured, and say how it went."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from steadybench.github import answers
from steadybench.github.answers import CommitStatus
from steadybench.github.artifact import Artifact, read_artifact
from steadybench.github.client import GitHubError
from steadybench.github.order import Order
from steadybench.github.pages import Dashboard
from steadybench.github.repository import Repository
from steadybench.github.thread import ANSWER_LIMIT, Answer, post_answer
from steadybench.github.workflow_run import WorkflowRun
from steadybench.model.errors import FormatError, InputError
from steadybench.model.outcome import FailPolicy
from steadybench.model.progress import Progress
from steadybench.store.branch import publish
from steadybench.store.folder import Store

_SUMMARY_BYTES = 1_000_000  # a step's summary is lost if it is larger than 1 MiB


class Destination(NamedTuple):
    store: Store
    remote: str
    branch: str
    prune_after: timedelta | None = None
    dashboard: Dashboard = Dashboard()


class _Told(NamedTuple):
    order: Order
    status: CommitStatus
    views: dict[str, str]  # the dashboard's view of each stored thing, by its link's text


def report(
    artifacts: Path,
    destination: Destination,
    workflow: WorkflowRun,
    repository: Repository,
    progress: Progress,
    *,
    job_result: str,
    policy: FailPolicy,
) -> dict[str, str]:
    """Each order's state by its name. What goes wrong is raised after all else has been done."""
    told, problems = [], []
    for order in workflow.given("STEADYBENCH_ORDERS", list[Order]):
        try:
            artifact = read_artifact(artifacts, order, workflow.repository_address)
        except FormatError as error:
            told.append(_Told(order, answers.unreadable(str(error)), {}))
            continue
        views = _store(artifact, destination.store) if artifact and order.upload else {}
        told.append(_Told(order, answers.status_of(artifact, order, job_result, policy), views))

    site, notes = None, []
    if any(each.views for each in told):
        try:
            store, remote, branch, prune_after, dashboard = destination
            publish(store, remote, branch, progress, prune_after=prune_after)
        except InputError as error:
            problems.append(str(error))
            notes.append("The results could not be stored; the job's log says why.")
        else:
            workflow.set_output("published", "true")
            pages = dashboard.pages_site(repository, progress)
            site = dashboard.address or pages
            # The github-pages environment lets only the default branch deploy.
            if pages and workflow.on_default_branch:
                workflow.set_output("deploy", "true")
            elif pages:
                notes.append("The dashboard shows this after the default branch's next run.")

    for order, status, views in told:
        links = {
            text: answers.dashboard_link(site, view, order.name)
            for text, view in views.items()
            if site
        }
        workflow.add_summary(_summary(order, status, links, notes, _SUMMARY_BYTES // len(told)))
        try:
            announce(order, status, workflow, repository, links, notes)
        except GitHubError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return {order.name: status.state for order, status, _ in told}


def announce(
    order: Order,
    status: CommitStatus,
    workflow: WorkflowRun,
    repository: Repository,
    links: dict[str, str] | None = None,
    notes: Sequence[str] = (),
) -> None:
    """Set the commit's status and, for a pull request, this job's answer in its comment."""
    links = (links or {}) | {"job": workflow.address}
    context, link = f"steadybench/{order.rig}", next(iter(links.values()))
    repository.set_status(order.commit, context, status.state, answers.summary(status), link)
    if order.pull is None:
        return
    if status.state != "pending" and (head := repository.pull(order.pull).head.sha) != order.commit:
        notes = [*notes, f"The pull request has since moved on to {head}, which was not measured."]
    text = answers.answer_text(order, status, links, notes, ANSWER_LIMIT)
    answer = Answer(workflow.id, answers.title(order, status), text)
    post_answer(repository, order.pull, order.rig, answer)


def _store(artifact: Artifact, store: Store) -> dict[str, str]:
    views = {}
    if ab := artifact.ab:
        views["dashboard"] = "ab"
        if not store.comparison_path(ab).exists():
            store.save_comparison(ab)
    if history := artifact.history:
        views["stored run" if views else "dashboard"] = "run"
        if not store.path_of(history.run).exists():
            store.save(history.run)
    return views


def _summary(
    order: Order, status: CommitStatus, links: dict[str, str], notes: Sequence[str], size: int
) -> str:
    """Within `size` bytes. Nearly every character takes one; none takes more than four."""
    text = answers.answer_text(order, status, links, notes, size * 9 // 10)
    if len(text.encode()) < size:
        return text
    return answers.answer_text(order, status, links, notes, size // 4)
