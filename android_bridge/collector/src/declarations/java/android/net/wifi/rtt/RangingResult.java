package android.net.wifi.rtt;

import android.net.MacAddress;

public final class RangingResult {
    public native int getDistanceMm();
    public native int getDistanceStdDevMm();
    public native MacAddress getMacAddress();
    public native long getRangingTimestampMillis();
    public native int getRssi();
    public native int getStatus();
    public native boolean is80211azNtbMeasurement();
    public native boolean is80211mcMeasurement();
}
