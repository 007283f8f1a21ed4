package org.selfloc.collector.radio;

import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;

/** A phone's Wi-Fi, with Android's limits. No call blocks, and any may throw SecurityException. */
public interface Radio {
    /** Seconds since boot: the clock of all timestamps. */
    double clockS();

    Set<Fault> faults();

    int batteryPercent();

    /** Whether the readings are made up. */
    boolean simulated();

    /** False if the scan is refused, as the fifth in two minutes is. */
    boolean startScan();

    /** Counts the scans that have ended and updated the cache. */
    int completedScans();

    /** The cache, which holds results of earlier scans too. */
    List<AccessPoint> scanResults();

    int maxPeers();

    /** Whether an AP that does not advertise RTT can be asked for a two-sided range. */
    boolean canForceTwoSided();

    /** Takes 1 to maxPeers() APs, one request at a time. The future fails if the whole request does. */
    Future<List<Range>> startRanging(List<AccessPoint> accessPoints);
}
