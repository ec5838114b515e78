"""Why a device stops. Each message is for a person, and may quote the collector's own text."""


class ClientError(Exception):
    """The root of this package's errors."""


class UnsafeConnection(ClientError):
    """The invite's address cannot be used safely."""


class LedgerError(ClientError):
    """The ledger cannot be read or written. Nothing is sent without it."""


class Refused(ClientError):
    """The device refuses what the collector asks or says."""


class OverCap(Refused):
    """The study would take the budget spent past the user's cap."""


class Rejected(ClientError):
    """The collector turned a request down for good."""


class TooLate(Rejected):
    """A round closed without this user's report."""


class Unavailable(ClientError):
    """The collector cannot be reached just now. `Client.step` backs off and tries again."""

    def __init__(self, reason: str, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after
