"""The errors that users see. Each message gives the place, the cause and the mend."""


class HclusterError(Exception):
    """A failure that is reported in a line or two, without a traceback."""

    exit_code = 1


class DataError(HclusterError):
    """The input cannot be read or clustered as it is."""


class UsageError(HclusterError):
    """The options ask for something impossible."""

    exit_code = 2


class TooFewClustersError(DataError):
    """No cut has as many clusters as were asked for."""

    def __init__(self, message: str, most: int) -> None:
        super().__init__(message, most)
        self.most = most

    def __str__(self) -> str:
        return str(self.args[0])


class RowError(DataError):
    """A fault in some points, found by code that knows only their positions.

    `cause` has a `{}` for each of `rows`. Whoever knows the ids and lines fills them in.
    """

    def __init__(self, cause: str, *rows: int) -> None:
        super().__init__(cause, *rows)
        self.cause = cause
        self.rows = rows

    def __str__(self) -> str:
        return self.cause.format(*["a row"] * len(self.rows))


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, for a message."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
