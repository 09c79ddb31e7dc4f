"""What the checks share."""

from collections.abc import Iterable
from typing import Literal

from steadybench.github.client import GitHubError
from steadybench.model.hardware import Finding

Grade = Literal["ok", "absent", "unknown", "noisy", "unusable", "unsafe"]
_BAD_TOKEN = 401


def finding(status: Grade, check: str, detail: str, remedy: str = "") -> Finding:
    return Finding(check=check, status=status, detail=detail, remedy=remedy)


def unknown(check: str, right: str, error: GitHubError) -> Finding:
    if error.status == _BAD_TOKEN:
        raise error
    return finding("unknown", check, str(error), f"check again with a token that may read {right}")


def as_far_as_readable(check: str, right: str, findings: Iterable[Finding]) -> list[Finding]:
    """`findings` asks GitHub as it goes, for which the token needs `right`."""
    found = []
    try:
        for each in findings:
            found.append(each)
    except GitHubError as error:
        found.append(unknown(check, right, error))
    return found
