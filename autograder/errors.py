"""The errors that cross from one part to another."""


class UserError(Exception):
    """Bad input or set-up. The command line prints the message as one line."""


class Missing(UserError):
    """An upload holds nothing to grade."""


class Held(UserError):
    """An upload cannot be graded until a person has looked at it."""


class Broken(Exception):
    """Our own machinery failed. This is never the student's fault."""
