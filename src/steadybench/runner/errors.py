"""The exception of the runner's launches. It ends up as a result, never as a traceback."""

from typing import Any

from steadybench.model.result import Status


class LaunchError(Exception):
    """A program could not start, broke the serve protocol, or gave an error or a skip."""

    def __init__(
        self, reason: str, status: Status = "failed", exit_code: int | None = None, output: str = ""
    ) -> None:
        super().__init__(reason)
        self.reason, self.status, self.exit_code, self.output = reason, status, exit_code, output

    @property
    def outcome(self) -> dict[str, Any]:
        """As the fields of a result."""
        return vars(self)


class HasImplementationsError(LaunchError):
    """A case that was asked as a whole has named them. Its server knows which."""
