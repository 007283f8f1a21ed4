"""Phones: the wire protocol, the ZeroMQ hub, adb, the Android collector, and virtual phones."""
