"""The errors that are shown to people as a message, with no stack trace."""

import errno


class MovieLightsError(Exception):
    """Something could not be done. The message names the cause and what to try."""


class UsageError(MovieLightsError):
    """A command, an option or a setting is wrong, and nothing was changed."""


class DamagedStoreError(MovieLightsError):
    """A file of the store is missing or cannot be read."""

    def __init__(self, file: object, state: str = "damaged") -> None:
        super().__init__(f"{file} is {state}. Run `movielights build LIBRARY`, which makes again what it can.")


class BadFileError(MovieLightsError):
    """One file of the library cannot be used, for a fault in its own bytes. Other files go on."""


class PassingFaultError(BadFileError):
    """A file could not be read this time, for a cause that lies outside it. It is not marked as bad."""


def may_pass(error: BaseException) -> bool:
    """Whether trying again at once may help, as after a hung decoder or a network disk's lapse."""
    lapses = (errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.EHOSTDOWN)
    return isinstance(error, PassingFaultError) or getattr(error.__cause__ or error, "errno", None) in lapses
