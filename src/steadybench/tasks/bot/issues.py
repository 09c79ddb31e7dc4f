"""The nightly job's last step: an issue for each new regression in a baseline."""

from datetime import UTC, datetime, timedelta

from steadybench.github import answers, issues
from steadybench.github.order import is_baseline
from steadybench.github.repository import Repository
from steadybench.judge.changes import find_changes
from steadybench.model.progress import Progress
from steadybench.store.folder import Store
from steadybench.tasks.bot.report import dashboard_address

MOST_ISSUES = 10  # in one night; the others wait for the next
_RUNS_READ = 120


def file_issues(
    store: Store,
    repository: Repository,
    progress: Progress,
    *,
    address: str,
    dashboard: str | None,
    within: timedelta,
    threshold: float,
) -> list[str]:
    """The titles of the issues filed, which are for events no older than `within`."""
    filed, titles = issues.filed_in(repository.own_issues()), list[str]()
    dashboard = dashboard_address(repository, dashboard, progress)
    acceptances = store.acceptances()
    for name in filter(is_baseline, store.names()):
        runs = store.runs(name, last=_RUNS_READ)
        dates = [run.date for run in runs]
        found = find_changes(runs, threshold=threshold, acceptances=acceptances)
        for event in filter(None, map(issues.open_regressions, found.events)):
            if event.after.date < datetime.now(UTC) - within or issues.is_filed(
                event, filed, dates
            ):
                continue
            if len(titles) == MOST_ISSUES:
                progress.warn(f"filed {MOST_ISSUES} issues; the others wait for the next run")
                return titles
            link = dashboard and answers.dashboard_link(dashboard, "run", name)
            text = issues.issue_text(event, address, link)
            titles.append(issues.issue_title(event))
            repository.add_issue(titles[-1], issues.record_of(event).marker, text)
    return titles
