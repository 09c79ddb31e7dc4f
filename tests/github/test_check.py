"""`github check`, on a repository that is set up well and then spoiled in one way at a time."""

import base64
import csv
from pathlib import Path

import pytest
from github_stand_in import EVERY_RIGHT, NAME
from repositories import git, repository

FOLDER = "/contents/.github/workflows"
NIGHTLY, MANUAL = "steadybench-nightly.yml", "steadybench-manual.yml"
PERMISSIONS, RUNNERS = "/actions/permissions", "/actions/runners"
APPROVAL = f"{PERMISSIONS}/fork-pr-contributor-approval"
PRIVATE_FORKS = f"{PERMISSIONS}/fork-pr-workflows-private-repos"
GROUPS = "/api/v3/orgs/example/actions/runner-groups"
BRANCH, FORKS = "results", "forks' workflows"
FIRST_TIMERS = {APPROVAL: {"approval_policy": "first_time_contributors"}}


def runner(name="rig", labels=("self-hosted", "pvc"), **fields):
    usual = {"name": name, "os": "Linux", "status": "online", "ephemeral": True}
    return usual | {"labels": [{"name": label} for label in labels]} | fields


def own(*runners):
    return {RUNNERS: ("runners", list(runners))}


def grouped(**fields):
    group = {"id": 4, "name": "GPUs", "allows_public_repositories": True} | fields
    members = ("runners", [runner()])
    return own() | {GROUPS: ("runner_groups", [group]), f"{GROUPS}/4/runners": members}


def limited_to(*kinds):
    files = [f"{NAME}/.github/workflows/steadybench-{k}.yml@refs/heads/main" for k in kinds]
    return grouped(restricted_to_workflows=True, selected_workflows=files)


def private_forks(run=True, approval=True, tokens=False):
    return {
        PRIVATE_FORKS: {
            "run_workflows_from_fork_pull_requests": run,
            "require_approval_for_fork_pr_workflows": approval,
            "send_write_tokens_to_workflows": tokens,
        }
    }


def environment(branch="main", rules=()):
    pages = {
        "name": "github-pages",
        "protection_rules": [{"type": rule} for rule in rules],
        "deployment_branch_policy": {"custom_branch_policies": True},
    }
    policies = "/environments/github-pages/deployment-branch-policies"
    return {
        "/environments": ("environments", [pages]),
        policies: ("branch_policies", [{"name": branch}]),
    }


def file(text):
    return {"content": base64.encodebytes(text.encode()).decode()}


@pytest.fixture
def install(api, cli):
    def install(*flags):
        usual = ("--runner", "PVC", "--branch", BRANCH, "--measure-flags", "--machine pvc")
        source = "git+https://git.example/org/steadybench@v1"
        written = cli("github", "init", "--force", "--install", source, *usual, *flags)
        for path in map(Path, written.out.split()):
            api.settings[f"{FOLDER}/{path.name}"] = file(path.read_text())
            api.settings[f"/actions/workflows/{path.name}"] = {"state": "active"}

    return install


@pytest.fixture
def check(api, cli, install, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", api.address)
    monkeypatch.setenv("GITHUB_TOKEN", "ghs_secret")
    monkeypatch.setenv("GITHUB_REPOSITORY", NAME)
    api.commits.append("a" * 40)
    others = [runner(f"other{number}", ["cpu"]) for number in range(4)]
    api.settings |= own(*others, runner()) | environment() | private_forks(run=False)
    api.settings |= {
        PERMISSIONS: {"enabled": True, "allowed_actions": "all"},
        APPROVAL: {"approval_policy": "all_external_contributors"},
        GROUPS: ("runner_groups", []),
        f"/branches/{BRANCH}": {"protected": False},
        "/actions/secrets": ("secrets", []),
        "/actions/organization-secrets": ("secrets", [{"name": "SHARED"}]),
    }
    install()
    return lambda *flags, style="json": cli("github", "check", "--format", style, *flags)


def faults(outcome):
    found = [each for each in outcome.json["findings"] if each["status"] != "ok"]
    return sorted({(each["status"], each["check"]) for each in found})


def test_a_good_repository_passes_in_every_format_and_is_only_read(check, api):
    assert (faults(check()), check().code) == ([], 0)
    for style in ("text", "markdown"):
        assert "0 unsafe, 0 unusable, 0 unknown" in check(style=style).out.splitlines()[0]
    rows = list(csv.DictReader(check(style="csv").out.splitlines()))
    assert [row["check"] for row in rows] == [each["check"] for each in check().json["findings"]]
    assert {method for method, _ in api.requests} == {"GET"}


@pytest.mark.parametrize(
    ("settings", "status", "what", "words"),
    [
        (FIRST_TIMERS, "unsafe", FORKS, "all external contributors"),
        (FIRST_TIMERS | grouped(), "unsafe", FORKS, "without approval"),
        (own(runner(ephemeral=False)), "unsafe", "PVC", "--ephemeral"),
        (own(runner(labels=["PVC", "ubuntu-latest"])), "unsafe", "PVC", "holds tokens"),
        (own(runner(labels=["BMG"])), "unusable", "PVC", "no runner"),
        (own(runner(status="offline")), "unusable", "PVC", "offline: rig"),
        (own(runner(), runner("desk", os="Windows")), "unusable", "PVC", "desk"),
        (grouped(allows_public_repositories=False), "unusable", "PVC", "public repositories"),
        (limited_to("comment", "manual"), "unusable", "PVC", f"{NIGHTLY}@refs/heads/main"),
        ({PERMISSIONS: {"enabled": False}}, "unusable", "Actions", "turned off"),
        (
            {
                PERMISSIONS: {"enabled": True, "allowed_actions": "selected"},
                f"{PERMISSIONS}/selected-actions": {"patterns_allowed": ["actions/checkout@*"]},
            },
            *("unusable", "Actions", "not allowed"),
        ),
        (
            {f"/actions/workflows/{NIGHTLY}": {"state": "disabled_inactivity"}},
            *("unusable", NIGHTLY, "60 days"),
        ),
        (
            {f"{FOLDER}/{NIGHTLY}": file("- uses: actions/deploy-pages@v4")},
            *("unusable", NIGHTLY, "outdated"),
        ),
        ({f"{FOLDER}/{MANUAL}": file("on: workflow_dispatch")}, "unsafe", MANUAL, "cache"),
        ({f"/rules/branches/{BRANCH}": [{"type": "pull_request"}]}, "unusable", BRANCH, "ruleset"),
        (environment(branch="gh-pages"), "unusable", "github-pages", "main, may not deploy"),
        (environment(rules=["required_reviewers"]), "unusable", "github-pages", "reviewer"),
    ],
)
def test_each_fault_is_named_with_its_remedy(check, api, settings, status, what, words):
    api.settings |= settings
    outcome = check()
    assert (faults(outcome), outcome.code) == ([(status, what)], 1)
    [found] = (each for each in outcome.json["findings"] if each["status"] == status)
    assert found["remedy"]
    assert words in found["detail"] + found["remedy"]


def test_a_group_limited_to_the_bots_workflows_keeps_forks_out(check, api):
    api.settings |= FIRST_TIMERS | limited_to("comment", "nightly", "manual")
    assert faults(check()) == []


def test_a_private_repository(check, api, install):
    api.facts["private"] = True
    api.settings |= own(runner(ephemeral=False))
    assert faults(check()) == [("unusable", "Pages")]
    install("--pages", "always")
    assert faults(check()) == [("unsafe", "Pages")]
    api.pages["public"] = False
    assert faults(check()) == []
    for forks in (private_forks(approval=False), private_forks(tokens=True)):
        api.settings |= forks
        assert faults(check()) == [("unsafe", FORKS)]


def test_what_is_turned_off_or_not_there_yet(check, api, install):
    install("--install-secret", "SHARED")
    assert faults(check()) == []
    install("--install-secret", "READER", "--measure-flags", "")
    api.pages, api.facts["has_issues"] = None, False
    del api.settings[f"/branches/{BRANCH}"]
    unusable = [("unusable", what) for what in ("Pages", "READER", "issues")]
    assert faults(check()) == [("absent", BRANCH), ("noisy", "PVC"), *unusable]


def test_before_the_workflows_are_committed_the_runners_can_be_named(check, api):
    api.settings = {path: value for path, value in api.settings.items() if FOLDER not in path}
    assert {("unusable", NIGHTLY), ("unknown", "measuring runners")} <= set(faults(check()))
    assert ("unusable", "BMG") in faults(check("--runner", "BMG"))


@pytest.mark.parametrize("right", ["administration", "actions", "contents", "pages", "runners"])
def test_what_the_token_may_not_read_is_unknown_and_no_pass(check, api, right):
    api.tokens["ghs_secret"] = EVERY_RIGHT | {right: "none"}
    outcome = check()
    assert ({status for status, _ in faults(outcome)}, outcome.code) == ({"unknown"}, 3)
    assert "ghs_secret" not in outcome.out + outcome.err


def test_settings_that_a_server_hides_or_lacks_are_unknown(check, api):
    api.settings |= FIRST_TIMERS | limited_to("comment", "nightly", "manual")
    del api.settings[APPROVAL], api.settings[RUNNERS]
    assert faults(check()) == [("unknown", FORKS), ("unknown", "the repository's runners")]


def test_the_repository_is_the_origin_only_on_the_apis_own_server(check, api, monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY")
    monkeypatch.chdir(repository("clone"))
    assert "OWNER/NAME" in check().err
    git(".", "remote", "add", "origin", f"git@git.example:{NAME}.git")
    assert ("set GITHUB_API_URL" in check().err, api.requests) == (True, [])
    git(".", "remote", "set-url", "origin", f"git@127.0.0.1:{NAME}.git")
    assert check().code == 0


@pytest.mark.parametrize(
    ("token", "name", "words"),
    [
        ("", NAME, "set GITHUB_TOKEN"),
        ("expired", NAME, "Bad credentials"),
        ("ghs_secret", "example/absent", "404"),
        ("ghs_secret", "runtime", "OWNER/NAME"),
    ],
)
def test_bad_input(check, monkeypatch, token, name, words):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    outcome = check(name)
    assert (outcome.code, outcome.out, words in outcome.err) == (2, "", True)


def test_another_pages_site_is_in_the_way_unless_it_is_to_be_replaced(api, check, install):
    api.front_page = 200, b"<h1>The project's manual</h1>"
    assert faults(check()) == [("unusable", "Pages")]
    install("--pages", "always")
    assert faults(check()) == []


@pytest.mark.parametrize(
    "rule",
    [
        *("commit_author_email_pattern", "commit_message_pattern", "file_path_restriction"),
        *("max_file_size", "code_scanning", "a_kind_of_next_year"),
    ],
)
def test_a_rule_that_depends_on_what_is_pushed_is_unknown(api, check, rule):
    api.settings[f"/rules/branches/{BRANCH}"] = [{"type": "deletion"}, {"type": rule}]
    outcome = check()
    assert (faults(outcome), outcome.code) == ([("unknown", BRANCH)], 3)
    assert f"({rule})" in outcome.out


def test_rules_that_every_push_of_the_bot_meets_are_fine(api, check):
    rules = "creation", "deletion", "non_fast_forward", "required_linear_history"
    api.settings[f"/rules/branches/{BRANCH}"] = [{"type": rule} for rule in rules]
    assert faults(check()) == []


def test_a_renamed_repository_is_checked_but_a_renamed_results_branch_is_gone(api, check):
    assert faults(check(api.former_name)) == []
    api.settings[f"/branches/{BRANCH}"] = {"name": "archive"}
    assert faults(check()) == [("absent", BRANCH)]
