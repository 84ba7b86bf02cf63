"""The one error that reaches users."""


class BuildguardError(Exception):
    """The job could not be done. The message names the file and the cause."""
