package android.net.wifi;

import java.util.List;

public class WifiManager {
    public static final String EXTRA_RESULTS_UPDATED = "resultsUpdated";
    public static final String SCAN_RESULTS_AVAILABLE_ACTION = "android.net.wifi.SCAN_RESULTS";

    public native List<ScanResult> getScanResults();
    public native boolean isScanThrottleEnabled();
    public native boolean isWifiEnabled();
    public native boolean startScan();
}
