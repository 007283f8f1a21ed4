package org.selfloc.collector.android;

import android.net.wifi.rtt.RangingResult;
import android.os.Build;
import org.selfloc.collector.radio.Kind;
import org.selfloc.collector.radio.Range;

final class AndroidRange implements Range {
    private final RangingResult result;

    AndroidRange(RangingResult result) {
        this.result = result;
    }

    @Override
    public String bssid() {
        return String.valueOf(result.getMacAddress());
    }

    @Override
    public int status() {
        return result.getStatus();
    }

    @Override
    public Kind kind() {
        if (Build.VERSION.SDK_INT >= 35 && result.is80211azNtbMeasurement()) {
            return Kind.AZ;
        }
        return Build.VERSION.SDK_INT < 31 || result.is80211mcMeasurement() ? Kind.MC : Kind.ONE_SIDED;
    }

    @Override
    public int distanceMm() {
        return result.getDistanceMm();
    }

    @Override
    public int deviationMm() {
        return result.getDistanceStdDevMm();
    }

    @Override
    public int rssiDbm() {
        return result.getRssi();
    }

    @Override
    public long measuredMillis() {
        return result.getRangingTimestampMillis();
    }
}
