"""The nightly job's last step: an issue for each new regression in a baseline."""

from datetime import UTC, datetime, timedelta

from steadybench.github import answers, issues
from steadybench.github.order import is_baseline
from steadybench.github.pages import Dashboard
from steadybench.github.repository import Repository
from steadybench.model.progress import Progress
from steadybench.store.folder import Store
from steadybench.tasks.history.changes import current_changes

MOST_ISSUES = 10  # in one night; the others wait for the next


def file_issues(
    store: Store,
    repository: Repository,
    progress: Progress,
    *,
    address: str,
    dashboard: Dashboard,
    within: timedelta,
    threshold: float,
) -> list[str]:
    """The titles of the issues filed, which are for events no older than `within`."""
    filed, titles = issues.filed_in(repository.own_issues()), list[str]()
    site = dashboard.address or dashboard.pages_site(repository, progress)
    for name in filter(is_baseline, store.names()):
        dates = [entry.date for entry in store.entries(name) if entry.date]
        for event in issues.worth_filing(current_changes(store, name, threshold)):
            # A creep is found long after it began.
            is_old = event.after.date < datetime.now(UTC) - within and not issues.has_crept(event)
            if is_old or issues.is_filed(event, filed, dates):
                continue
            if len(titles) == MOST_ISSUES:
                progress.warn(f"filed {MOST_ISSUES} issues; the others wait for the next run")
                return titles
            link = site and answers.dashboard_link(site, "run", name)
            text = issues.issue_text(event, address, link)
            titles.append(issues.issue_title(event))
            repository.add_issue(titles[-1], issues.record_of(event).marker, text)
    return titles
