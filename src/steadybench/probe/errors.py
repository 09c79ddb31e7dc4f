"""Why a back end or a case gives no value."""


class AbsentError(Exception):
    """A back end cannot be used here."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem)
        self.remedy = remedy


class NoDeviceError(AbsentError):
    """No driver is installed, or none has a device."""


class UnsupportedError(Exception):
    """The device lacks the feature named, so the case is skipped."""


class CallError(Exception):
    """A native call failed."""


class WrongResultError(Exception):
    """The device computed something else than it should."""
