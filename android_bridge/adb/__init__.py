"""Finds phones through adb, and keeps the collector running on them."""
