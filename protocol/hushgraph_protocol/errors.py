"""The ways in which a study, a message or an estimate can be refused."""


class ProtocolError(ValueError):
    """The root of this package's errors. The message is fit to show to a person."""


class InvalidStudy(ProtocolError):
    """The parameters make no sense together, or pass a limit."""


class MalformedMessage(ProtocolError):
    """No honest peer could have sent these bytes."""


class TooFewReports(ProtocolError):
    """So few users answered that there is nothing to estimate from."""
