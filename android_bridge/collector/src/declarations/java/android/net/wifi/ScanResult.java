package android.net.wifi;

public final class ScanResult {
    public String BSSID;
    public String SSID;
    public int centerFreq0;
    public int centerFreq1;
    public int channelWidth;
    public int frequency;
    public int level;
    public long timestamp;

    public native boolean is80211mcResponder();
    public native boolean is80211azNtbResponder();
}
