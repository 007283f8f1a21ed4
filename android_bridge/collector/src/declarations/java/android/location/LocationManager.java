package android.location;

public class LocationManager {
    public native boolean isLocationEnabled();
}
