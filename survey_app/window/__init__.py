"""The Qt window: a thin shell over `selfloc_core` and `android_bridge`."""
