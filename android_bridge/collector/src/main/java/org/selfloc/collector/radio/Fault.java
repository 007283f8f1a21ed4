package org.selfloc.collector.radio;

import java.util.Locale;

/** What can be wrong with a phone. */
public enum Fault {
    PERMISSIONS("Allow precise location and nearby devices for this app."),
    LOCATION("Switch on Location."),
    WIFI("Switch on Wi-Fi."),
    STORAGE("Free some storage: scans cannot be saved."),
    DOZE("Keep the screen on: a dozing phone cannot range."),
    RANGING("Ranging fails: switch off the hotspot, then switch Wi-Fi off and on."),
    NO_RTT("This phone has no RTT, so it collects signal strength only."),
    THROTTLED("Switch off Wi-Fi scan throttling in the developer options.");

    public final String advice;

    Fault(String advice) {
        this.advice = advice;
    }

    public boolean stopsScanning() {
        return this == PERMISSIONS || this == LOCATION || this == WIFI;
    }

    public boolean stopsRanging() {
        return this == DOZE || this == RANGING || this == NO_RTT;
    }

    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
