package android.net.wifi.rtt;

import java.util.List;

public abstract class RangingResultCallback {
    public abstract void onRangingFailure(int code);
    public abstract void onRangingResults(List<RangingResult> results);
}
