package android.net.wifi.rtt;

import android.net.wifi.ScanResult;

public final class RangingRequest {
    public static native int getMaxPeers();

    public static final class Builder {
        public native Builder addAccessPoint(ScanResult accessPoint);
        public native Builder addResponder(ResponderConfig responder);
        public native RangingRequest build();
    }
}
