"""Matches the names of APs between two sources."""

from collections.abc import Iterable, Sequence


def spelled_as(aps: Sequence[str], known: Iterable[str]) -> tuple[str, ...]:
    """Tools differ in the case that they write a BSSID in. Names that one table keeps apart stay apart."""
    exact = set(known)
    spellings = {name.casefold(): name for name in sorted(exact - set(aps))}
    return tuple(ap if ap in exact else spellings.pop(ap.casefold(), ap) for ap in aps)
