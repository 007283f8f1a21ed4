"""The one phone setting that is changed: Android 10 lets adb lift the limit of four Wi-Fi scans in two minutes."""

from android_bridge.adb.handset import Handset

_ANDROID_10_API = 29
_SETTING = "wifi_scan_throttle_enabled"
_BACKUP = f"selfloc_{_SETTING}"  # kept on the phone, so that it outlives a crash of the desktop or a pulled cable
_UNSET = "null"


def lift(handset: Handset) -> None:
    if handset.api == _ANDROID_10_API and (before := _get(handset, _SETTING)) != "0":
        _set(handset, _BACKUP, f"was:{before}")
        _set(handset, _SETTING, "0")


def restore(handset: Handset) -> None:
    if handset.api == _ANDROID_10_API and (backup := _get(handset, _BACKUP)).startswith("was:"):
        _set(handset, _SETTING, backup.removeprefix("was:"))
        _set(handset, _BACKUP, _UNSET)


def _get(handset: Handset, name: str) -> str:
    return handset.shell("settings", "get", "global", name)


def _set(handset: Handset, name: str, value: str) -> None:
    handset.shell("settings", *(("delete", "global", name) if value == _UNSET else ("put", "global", name, value)))
