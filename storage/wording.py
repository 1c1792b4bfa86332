"""Wording that many messages share."""


def counted(number: int, thing: str) -> str:
    """As in "1 film" and "1,200 films"."""
    return f"{number:,} {thing}{'s' * (number != 1)}"
