package org.selfloc.collector.android;

import android.net.MacAddress;
import android.net.wifi.ScanResult;
import android.net.wifi.rtt.RangingRequest;
import android.net.wifi.rtt.ResponderConfig;
import java.util.Locale;
import org.selfloc.collector.radio.AccessPoint;

final class AndroidAccessPoint implements AccessPoint {
    private static final String UNKNOWN_SSID = "<unknown ssid>"; // WifiManager's, for bytes that are not text

    private final ScanResult result;
    private final boolean phoneHasAz;

    AndroidAccessPoint(ScanResult result, boolean phoneHasAz) {
        this.result = result;
        this.phoneHasAz = phoneHasAz;
    }

    @Override
    public String bssid() {
        return result.BSSID.toLowerCase(Locale.ROOT);
    }

    @Override
    public String ssid() {
        return UNKNOWN_SSID.equals(result.SSID) ? null : result.SSID;
    }

    @Override
    public int frequencyMhz() {
        return result.frequency;
    }

    @Override
    public int rssiDbm() {
        return result.level;
    }

    @Override
    public long seenMicros() {
        return result.timestamp;
    }

    @Override
    public boolean advertisesMc() {
        return result.is80211mcResponder();
    }

    @Override
    public Boolean advertisesAz() {
        return phoneHasAz ? Boolean.valueOf(result.is80211azNtbResponder()) : null;
    }

    @Override
    public boolean advertisesRtt() {
        return advertisesMc() || Boolean.TRUE.equals(advertisesAz());
    }

    /** addAccessPoint would range an AP that does not advertise RTT one-sidedly, and hundreds of metres long. */
    void addTo(RangingRequest.Builder request) {
        if (advertisesRtt()) {
            request.addAccessPoint(result);
            return;
        }
        request.addResponder(new ResponderConfig.Builder()
                .setMacAddress(MacAddress.fromString(result.BSSID))
                .set80211mcSupported(true)
                .setChannelWidth(result.channelWidth)
                .setFrequencyMhz(result.frequency)
                .setCenterFreq0Mhz(result.centerFreq0)
                .setCenterFreq1Mhz(result.centerFreq1)
                .setPreamble(ResponderConfig.fromScanResult(result).getPreamble())
                .build());
    }
}
