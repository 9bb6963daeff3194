"""The one error that reaches a user as a plain line."""


class UnusableInput(Exception):
    """Input that cannot be used. The message names the cause; commands exit with status 2."""
