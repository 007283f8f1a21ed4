package android.net;

public final class MacAddress {
    public static native MacAddress fromString(String address);
}
