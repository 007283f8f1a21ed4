"""The window and the command line, both thin shells over `selfloc_core` and `android_bridge`."""
