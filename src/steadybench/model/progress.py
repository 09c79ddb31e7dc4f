"""How long jobs speak to the user while they work."""


class Progress:
    """Says nothing. The command line passes a subclass that writes to standard error."""

    def say(self, text: str) -> None:
        """Tell what is happening now."""

    def warn(self, text: str) -> None:
        """Tell of something wrong that does not stop the job."""

    def advance(self, done: int, total: int, text: str) -> None:
        """Tell that `done` of `total` steps are finished; `text` is about the last of them."""

    def settle(self, done: int, total: int, text: str, seconds_left: float) -> None:
        """Tell that `done` of `total` rows have their verdict, and how long the rest may take."""
