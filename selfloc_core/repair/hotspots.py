"""APs that are probably somebody's phone. They move or vanish, and a model that leans on one goes wrong."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from selfloc_core.repair.radios import Address, relatives
from selfloc_core.survey.access_points import Beacon

_PHONE_SSID = re.compile(r"Android|iPhone|iPad|Galaxy|Redmi|OnePlus|^Pixel|MiFi", re.IGNORECASE)
_CLOSE_BY_DBM = -42
_TOO_FAR_APART_M = 20


def likely_hotspots(beacons: Mapping[str, Beacon], levels: pd.DataFrame) -> dict[str, str]:
    """From key to the reason. `levels` has a row per stop and AP: `ap`, `floor`, `x`, `y` and the mean `rssi_dbm`."""
    reasons = {
        key: "Its address is made up, as a phone's is, and no other AP has one like it."
        for key, kin in relatives(beacons).items()
        if not kin and (address := Address.within(key)) and address.made_up
    }
    for key, beacon in beacons.items():
        if beacon.ssid and _PHONE_SSID.search(beacon.ssid):
            reasons[key] = f"Its network is named like a phone's: {beacon.ssid}."
    # Most of the time, since some phones now and then report a far AP as very loud.
    usually_close = levels.groupby("ap")["rssi_dbm"].transform("median") >= _CLOSE_BY_DBM
    close_by = levels[usually_close & (levels["rssi_dbm"] >= _CLOSE_BY_DBM)].groupby(["ap", "floor"])[["x", "y"]]
    extents_m = close_by.max() - close_by.min()
    for (key, _), apart_m in zip(extents_m.index, np.hypot(extents_m["x"], extents_m["y"]), strict=True):
        if apart_m > _TOO_FAR_APART_M:
            reasons[key] = f"It sounded close by at points about {apart_m:.0f} m apart, so it seems to move."
    return reasons
