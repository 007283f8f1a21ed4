"""The Android collector: its Java source, its build, and the built APK."""

from pathlib import Path

APK = Path(__file__).with_name("collector.apk")
PACKAGE = "org.selfloc.collector"
