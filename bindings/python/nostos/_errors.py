class Error(Exception):
    """The base of all that Nostos raises."""

    __module__ = "nostos"


class PlanError(Error):
    """A query that cannot run. The message has the place, and the line with a caret."""

    __module__ = "nostos"


class DataError(Error, ValueError):
    """Input that is malformed, or does not fit its columns."""

    __module__ = "nostos"


class IoError(Error, OSError):
    """A file, socket or broker has failed."""

    __module__ = "nostos"


class LimitError(Error):
    """State has passed the memory limit."""

    __module__ = "nostos"


class UsageError(Error):
    """A wrong name, or a call at the wrong time."""

    __module__ = "nostos"


class CallbackError(Error):
    """A callback has failed the engine, and its own exception is not at hand."""

    __module__ = "nostos"


class Full(Error):
    """A push that may not wait has found no room."""
