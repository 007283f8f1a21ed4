"""What the APs of a simulated site announce of themselves."""

from itertools import cycle

from selfloc_core.simulation.site import Site
from selfloc_core.survey.access_points import Beacon

_OFFICE_SSID = "Office"
_OFFICE_MHZ = (5180, 5260, 5500, 5745)  # channels 36, 52, 100 and 149
_OTHER_MHZ = (2412, 2437, 2462)  # channels 1, 6 and 11
_OTHER_SSIDS = {"printer": "DIRECT-4F-Printer", "screen": "Boardroom screen", "next-door": "Suite 210"}


def beacons_of(site: Site) -> list[Beacon]:
    """The APs that range make one network at 5 GHz. Each of the others has its own, at 2.4 GHz."""
    office_mhz, other_mhz = cycle(_OFFICE_MHZ), cycle(_OTHER_MHZ)
    return [
        Beacon(ap.name, _OFFICE_SSID, next(office_mhz), offers_mc=True, offers_az=False)
        if ap.ranging
        else Beacon(ap.name, _OTHER_SSIDS.get(ap.name, ap.name), next(other_mhz), offers_mc=False, offers_az=False)
        for ap in site.access_points
    ]
