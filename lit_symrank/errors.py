"""The errors that mean "your input is at fault": the command line prints them as one line."""


class InputError(ValueError):
    """An expression, file or option that cannot be used. The message says which and why."""


class ExpressionError(InputError):
    """An expression that cannot be read, or is past a size limit."""


def explained(error: Exception) -> str:
    """One line for a user, with no error number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
