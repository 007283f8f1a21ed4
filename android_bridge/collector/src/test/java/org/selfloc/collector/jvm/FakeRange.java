package org.selfloc.collector.jvm;

import org.selfloc.collector.radio.Kind;
import org.selfloc.collector.radio.Range;

final class FakeRange implements Range {
    private final String bssid;
    private final int status;
    private Kind kind;
    private int distanceMm;
    private double measuredS;

    FakeRange(String bssid, int status) {
        this.bssid = bssid;
        this.status = status;
    }

    FakeRange(String bssid, Kind kind, int distanceMm, double measuredS) {
        this(bssid, SUCCESS);
        this.kind = kind;
        this.distanceMm = distanceMm;
        this.measuredS = measuredS;
    }

    @Override
    public String bssid() {
        return bssid;
    }

    @Override
    public int status() {
        return status;
    }

    @Override
    public Kind kind() {
        return ifSuccessful(kind);
    }

    @Override
    public int distanceMm() {
        return ifSuccessful(distanceMm);
    }

    @Override
    public int deviationMm() {
        return ifSuccessful(250);
    }

    @Override
    public int rssiDbm() {
        return ifSuccessful(-55);
    }

    @Override
    public long measuredMillis() {
        return ifSuccessful((long) (measuredS * 1000));
    }

    private <T> T ifSuccessful(T value) {
        if (status != SUCCESS) {
            throw new IllegalStateException("A failed range has no values");
        }
        return value;
    }
}
