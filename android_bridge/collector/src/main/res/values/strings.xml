<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="app_name">SelfLoc Collector</string>
    <string name="collecting">Collecting Wi-Fi scans</string>
    <string name="no_link">Not connected. Plug in the cable and open a survey.</string>
    <string name="cable_link">Connected by adb</string>
    <string name="network_link">Connected over Wi-Fi</string>
    <string name="waiting">Waiting for a capture</string>
    <string name="next_point">Next point</string>
    <string name="standing">Stand still: %1$d of %2$d scans</string>
    <string name="dwelling">Stand still for %1$d s more: %2$d scans</string>
    <string name="walking">Keep walking: %1$d scans</string>
    <string name="unsent">Scans not yet delivered: %1$d</string>
    <string name="pick">Point</string>
    <string name="trigger">Capture with all phones</string>
    <string name="settings">Open the app’s settings</string>
    <string name="quit">Quit</string>
</resources>
