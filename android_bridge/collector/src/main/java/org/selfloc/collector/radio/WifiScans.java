package org.selfloc.collector.radio;

import java.util.ArrayList;
import java.util.List;

/** Runs Wi-Fi scans one at a time, and tells what they heard from what was in the cache. */
final class WifiScans {
    private static final double TIMEOUT_S = 15;
    private static final double RETRY_S = 2;
    private static final double LONGEST_SCAN_S = 4;

    static final class Result {
        final double begunS;
        final List<AccessPoint> heard = new ArrayList<>();
        /** Android joins a request to a scan that is under way, whose first channels then count as stale. */
        boolean whole = true;

        Result(double begunS) {
            this.begunS = begunS;
        }
    }

    private final Radio radio;
    private double begunS = Double.NEGATIVE_INFINITY;
    private double endedS = Double.NEGATIVE_INFINITY;
    private double refusedS = Double.NEGATIVE_INFINITY;
    private boolean running;
    private int completedBefore;

    WifiScans(Radio radio) {
        this.radio = radio;
    }

    void startIfOlderThan(double ageS) {
        double nowS = radio.clockS();
        if (running || nowS - begunS < ageS || nowS - refusedS < RETRY_S) {
            return;
        }
        completedBefore = radio.completedScans();
        running = radio.startScan();
        if (running) {
            begunS = nowS;
        } else {
            refusedS = nowS;
        }
    }

    /** The scan that has just ended, or null. */
    Result poll() {
        if (!running || radio.completedScans() == completedBefore) {
            running &= radio.clockS() - begunS < TIMEOUT_S;
            return null;
        }
        running = false;
        Result result = new Result(begunS);
        for (AccessPoint accessPoint : radio.scanResults()) {
            double seenS = accessPoint.seenMicros() / 1e6;
            if (seenS >= begunS) {
                result.heard.add(accessPoint);
            } else if (seenS > Math.max(endedS, begunS - LONGEST_SCAN_S)) {
                result.whole = false;
            }
        }
        endedS = radio.clockS();
        return result;
    }
}
