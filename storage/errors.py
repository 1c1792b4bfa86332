"""The errors that are shown to people as a message, with no stack trace."""


class MovieLightsError(Exception):
    """Something could not be done. The message names the cause and what to try."""


class UsageError(MovieLightsError):
    """A command, an option or a setting is wrong, and nothing was changed."""


class BadFileError(MovieLightsError):
    """One file of the library cannot be used. Trying again will not help, and other files go on."""
