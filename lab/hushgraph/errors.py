"""The errors that the lab raises."""


class InputError(ValueError):
    """Bad input from the person at the keyboard. The message names the cause and the fix."""


class StudyFailed(RuntimeError):
    """A study ended without a result. The message gives the reason."""
