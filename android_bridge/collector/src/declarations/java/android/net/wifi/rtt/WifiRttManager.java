package android.net.wifi.rtt;

import android.os.Bundle;
import java.util.concurrent.Executor;

public class WifiRttManager {
    public static final String CHARACTERISTICS_KEY_BOOLEAN_NTB_INITIATOR = "key_ntb_initiator";

    public native Bundle getRttCharacteristics();
    public native boolean isAvailable();
    public native void startRanging(RangingRequest request, Executor executor, RangingResultCallback callback);
}
