package org.selfloc.collector.radio;

/** One AP's result of ranging. Unless the status is SUCCESS, all but bssid() and status() throw. */
public interface Range {
    int SUCCESS = 0;

    String bssid();

    int status();

    Kind kind();

    int distanceMm();

    int deviationMm();

    int rssiDbm();

    long measuredMillis();
}
