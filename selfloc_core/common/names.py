"""Sorting, numbering and listing names."""

import re
from collections.abc import Container, Iterator
from itertools import count

_MAX_LISTED = 6


def natural_key(name: str) -> tuple[str, str]:
    """Sorts numbers by value, so that AP2 comes before AP10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def unused_name(name: str, taken: Container[str]) -> str:
    if name not in taken:
        return name
    return next(numbered for number in count(2) if (numbered := f"{name} ({number})") not in taken)


def numbered_names(prefix: str, taken: Container[str], first: int = 1) -> Iterator[str]:
    """Such as Room 1 and Room 3, if Room 2 is taken."""
    return (name for number in count(first) if (name := f"{prefix} {number}".lstrip()) not in taken)


def short_list(names: list[str]) -> str:
    more = len(names) - _MAX_LISTED
    return ", ".join(names[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")
