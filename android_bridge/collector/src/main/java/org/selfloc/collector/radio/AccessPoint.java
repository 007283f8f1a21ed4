package org.selfloc.collector.radio;

/** One result of a Wi-Fi scan. The SSID is left out: it is untrusted text, and identifies nothing. */
public interface AccessPoint {
    String bssid();

    int rssiDbm();

    long seenMicros();

    /** By 802.11mc, or by 802.11az if the phone has it too. */
    boolean advertisesRtt();
}
