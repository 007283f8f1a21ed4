import numpy as np
from pandas.util import hash_array

from selfloc_core.arrays import Ints
from selfloc_core.scans.batch import Scans


def recording_digests(scans: Scans) -> Ints:
    """For each scan, a number that stands for all that its recording heard, whatever its name, label or role."""
    recording = scans.rows.groupby(["recording", "device", "role"], sort=False).ngroup().to_numpy()
    ap = hash_array(np.array(scans.aps, object))[scans.readings["ap"]]
    sums = np.zeros(recording.max(initial=0) + 1, np.uint64)
    for signal in ("range_m", "rssi_dbm"):
        values = scans.readings[signal]
        heard = ~np.isnan(values)
        np.add.at(sums, recording[scans.scan_of_reading[heard]], hash_array(hash_array(values[heard]) ^ ap[heard]))
    return sums[recording]
