"""The repository's settings that the bot's jobs depend on."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from urllib.parse import quote

from msgspec import Struct

from steadybench.github.checks.installed import Installed
from steadybench.github.checks.looking import finding
from steadybench.github.client import GitHubError
from steadybench.github.pages import PagesSite
from steadybench.github.repository import Facts, Repository
from steadybench.model.hardware import Finding

_ENVIRONMENT = "github-pages"
_SOURCE = "under Settings, Pages, choose the source GitHub Actions"
# Rules that a plain push of an unsigned commit cannot meet.
_STOPPING_RULES = {
    *("update", "pull_request", "merge_queue", "workflows"),
    *("required_signatures", "required_status_checks", "required_deployments"),
}
# Rules that it always meets. Any other, such as one on addresses, messages, paths or file sizes,
# depends on what is pushed, and GitHub keeps adding kinds.
_HARMLESS_RULES = {
    *("creation", "deletion", "non_fast_forward", "required_linear_history"),
    *("tag_name_pattern", "copilot_code_review"),
}


class _Actions(Struct):
    enabled: bool
    allowed_actions: str = "all"


class _Selected(Struct):
    github_owned_allowed: bool = False
    patterns_allowed: list[str] = []


class _Named(Struct):
    name: str


class _Rule(Struct):
    type: str


class _Protection(Struct):
    enabled: bool = False


class _Branch(Struct):
    name: str = ""
    protected: bool = False  # by a ruleset too
    protection: _Protection | None = None


class _BranchPolicy(Struct):
    custom_branch_policies: bool


class _Environment(Struct):
    name: str
    protection_rules: list[_Rule] = []
    deployment_branch_policy: _BranchPolicy | None = None


def feature_findings(facts: Facts) -> Iterator[Finding]:
    if facts.archived:
        yield finding("unusable", "repository", "it is archived", "unarchive it under Settings")
    if not facts.has_issues:
        detail = "they are turned off, so the nightly job fails when it has a regression to file"
        yield finding("unusable", "issues", detail, "turn them on under Settings, Features")


def actions_findings(repository: Repository, installed: Installed) -> Iterator[Finding]:
    path, get = f"{repository.path}/actions/permissions", repository.client.get
    remedy = "under Settings, Actions, General, allow the actions created by GitHub"
    actions = get(path, _Actions)
    allowed = actions.enabled and actions.allowed_actions == "all"
    if actions.enabled and actions.allowed_actions == "selected":
        selected = get(f"{path}/selected-actions", _Selected)
        used = installed.matches(r"uses: *(\S+)") or ["actions/checkout@"]
        allowed = selected.github_owned_allowed or all(
            any(fnmatchcase(action, pattern) for pattern in selected.patterns_allowed)
            for action in used
        )
    if allowed:
        yield finding("ok", "Actions", "the workflows' actions may run")
    else:
        detail = "GitHub's own actions are not allowed" if actions.enabled else "turned off"
        yield finding("unusable", "Actions", detail, remedy)


def secret_findings(
    repository: Repository, facts: Facts, installed: Installed
) -> Iterator[Finding]:
    kinds = ["secrets", *(["organization-secrets"] if facts.owner.type == "Organization" else [])]
    for name in installed.matches(r"INSTALL_SECRET: \$\{\{ secrets\.(\w+)"):
        lists = (f"{repository.path}/actions/{kind}" for kind in kinds)
        secrets = (s for path in lists for s in repository.client.pages(path, _Named, "secrets"))
        if any(secret.name.upper() == name.upper() for secret in secrets):
            yield finding("ok", name, "the secret with which steadybench is installed exists")
        else:
            yield finding("unusable", name, "there is no such secret", f"gh secret set {name}")


def branch_findings(repository: Repository, branch: str) -> Iterator[Finding]:
    name, remedy = quote(branch, safe=""), "leave this branch out of the rule"
    rules = {
        r.type for r in repository.client.pages(f"{repository.path}/rules/branches/{name}", _Rule)
    }
    found = repository.if_any(f"/branches/{name}", _Branch)
    if found and found.name not in ("", branch):
        found = None  # GitHub leads to a renamed branch, but a push does not go there
    if stopping := rules & (_STOPPING_RULES if found else {*_STOPPING_RULES, "creation"}):
        detail = f"a ruleset refuses the bot's pushes ({', '.join(sorted(stopping))})"
        yield finding("unusable", branch, detail, remedy)
    elif doubtful := rules - _HARMLESS_RULES:
        detail = f"a ruleset may refuse the bot's pushes ({', '.join(sorted(doubtful))})"
        yield finding("unknown", branch, detail, f"look under Settings, Rules, or {remedy}")
    elif found is None:
        detail = "the results branch does not exist yet, so there is no baseline"
        yield finding("absent", branch, detail, "under Actions, run Nightly benchmarks")
    elif found.protection.enabled if found.protection else found.protected and not rules:
        detail = "it has a protection rule, which may refuse the bot's pushes"
        yield finding("unknown", branch, detail, f"look under Settings, Branches, or {remedy}")
    else:
        yield finding("ok", branch, "no rule stops the bot's pushes")


def pages_findings(repository: Repository, facts: Facts, installed: Installed) -> Iterator[Finding]:
    if installed.texts and not installed.deploys:
        yield finding("absent", "Pages", "the workflows do not deploy the dashboard")
        return
    pages = repository.if_any("/pages", PagesSite)
    if pages is None and not facts.has_pages:
        yield finding("unusable", "Pages", "turned off, so there is no dashboard", _SOURCE)
        return
    if pages is None:
        raise GitHubError("GitHub hides the site's settings")
    if pages.is_from_branch:
        remedy = f"{_SOURCE}, which replaces that site; or give `github init` --pages never"
        yield finding("unusable", "Pages", "it serves a branch, and so no dashboard", remedy)
    if facts.private and pages.public is None:
        yield finding("unknown", "Pages", "GitHub does not say who can see the site")
    elif facts.private and pages.public:
        shown = installed.always_deploys or not installed.texts
        result = "anyone can read its commands and output" if shown else "none is deployed"
        yield finding(
            "unsafe" if shown else "unusable",
            "Pages",
            f"the repository is private but its site is public; as for the dashboard, {result}",
            "make the site private (Enterprise Cloud), or give `github init` --pages never",
        )
    elif pages.is_from_branch:
        return
    elif not installed.always_deploys and (why := pages.why_to_keep()):
        remedy = "give `github init` --pages always to replace that site, or --pages never"
        yield finding("unusable", "Pages", f"no dashboard is deployed: {why}", remedy)
    else:
        yield finding("ok", "Pages", f"the dashboard goes to {pages.html_url}")


def environment_findings(repository: Repository, facts: Facts) -> Iterator[Finding]:
    path, pages = f"{repository.path}/environments", repository.client.pages
    found = next(
        (e for e in pages(path, _Environment, "environments") if e.name == _ENVIRONMENT), None
    )
    if found is None:
        return
    settings, branch = f"under Settings, Environments, {_ENVIRONMENT}", facts.default_branch
    if any(rule.type == "required_reviewers" for rule in found.protection_rules):
        detail = "each deployment waits for a reviewer"
        yield finding("unusable", _ENVIRONMENT, detail, f"{settings}, require none")
    if (policy := found.deployment_branch_policy) and policy.custom_branch_policies:
        allowed = pages(
            f"{path}/{_ENVIRONMENT}/deployment-branch-policies", _Named, "branch_policies"
        )
        if not any(fnmatchcase(branch, pattern.name) for pattern in allowed):
            detail = f"the default branch, {branch}, may not deploy"
            yield finding("unusable", _ENVIRONMENT, detail, f"{settings}, add that branch")
