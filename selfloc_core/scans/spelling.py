"""One AP under several spellings. Tools differ in a name's letter case, and in how they punctuate a BSSID."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from selfloc_core.scans.batch import Scans

# A channel's name may go on after a space.
_BSSID = re.compile(r"([0-9a-f]{2}([:.-]?[0-9a-f]{2}){5})( .*)?")
_PUNCTUATION = str.maketrans("", "", ":.-")


def spelled_as(aps: Sequence[str], known: Iterable[str]) -> tuple[str, ...]:
    """Each name as `known` spells it, or else as it first comes. Only spellings of one BSSID get the same name."""
    exact, by_plain = _index(tuple(known))
    if exact.issuperset(aps):
        return tuple(aps)
    names, taken, bssids = [], set(aps), dict[str, str]()
    for ap in aps:
        plain, is_bssid = plain_spelling(ap)
        name = ap if ap in exact else by_plain.get(plain, ap)
        if is_bssid and name not in exact:
            name = bssids.setdefault(plain, ap)
        elif not is_bssid and name in taken:  # one table may mean two APs by "a" and "A"
            name = ap
        taken.add(name)
        names.append(name)
    return tuple(names)


def respelled(scans: Scans, known: Iterable[str]) -> Scans:
    """With the names of `spelled_as`. Where a scan has a BSSID in two spellings, the one that was heard counts."""
    number, aps = pd.factorize(np.array(spelled_as(scans.aps, known), object))
    if len(aps) == len(scans.aps):
        return replace(scans, aps=tuple(aps))
    readings, scan = scans.readings.copy(), scans.scan_of_reading
    readings["ap"] = number[readings["ap"]]
    keys = pd.DataFrame({"scan": scan, "ap": readings["ap"], "kind": readings["kind"], "unheard": ~scans.heard})
    repeated = keys.sort_values("unheard", kind="stable").duplicated(["scan", "ap", "kind"]).sort_index().to_numpy()
    counts = np.bincount(scan[~repeated], minlength=len(scans))
    return replace(scans, aps=tuple(aps), readings=readings[~repeated], counts=counts)


def usual_spellings(name: str) -> list[str]:
    """The name itself and, if it is a BSSID, each way that tools write it. They suit a look-up in an index."""
    digits, is_bssid = plain_spelling(name)
    if not is_bssid or " " in digits:
        return [name]
    groupings = (("", 12), (":", 2), ("-", 2), (".", 2), (".", 4), ("-", 4), ("-", 6))
    lower = [mark.join(digits[at : at + size] for at in range(0, len(digits), size)) for mark, size in groupings]
    return [name, *lower, *map(str.upper, lower)]


@lru_cache(maxsize=16)
def _index(known: tuple[str, ...]) -> tuple[frozenset[str], dict[str, str]]:
    """Cached, since a tracker asks about the same thousands of names at every scan."""
    return frozenset(known), {plain_spelling(name)[0]: name for name in sorted(known)}


@lru_cache(maxsize=4096)
def plain_spelling(name: str) -> tuple[str, bool]:
    """What all spellings of the name share, and whether it is a BSSID."""
    folded = name.casefold()
    if bssid := _BSSID.fullmatch(folded):
        return bssid[1].translate(_PUNCTUATION) + (bssid[3] or ""), True
    return folded, False
