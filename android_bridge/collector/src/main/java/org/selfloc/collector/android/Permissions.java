package org.selfloc.collector.android;

import android.Manifest;
import android.app.Activity;
import android.content.Context;
import android.content.pm.PackageManager;
import android.os.Build;

/** The desktop grants these over adb, but some vendors do not let it. */
final class Permissions {
    private static final String NEARBY = "android.permission.NEARBY_WIFI_DEVICES";
    private static final String NOTIFICATIONS = "android.permission.POST_NOTIFICATIONS";
    private static final String FINE = Manifest.permission.ACCESS_FINE_LOCATION;
    private static final String COARSE = Manifest.permission.ACCESS_COARSE_LOCATION;

    private Permissions() {}

    static boolean granted(Context context) {
        return has(context, FINE) && (Build.VERSION.SDK_INT < 33 || has(context, NEARBY));
    }

    static void request(Activity activity) {
        String[] wanted = Build.VERSION.SDK_INT < 33
                ? new String[] {FINE, COARSE}
                : new String[] {FINE, COARSE, NEARBY, NOTIFICATIONS};
        activity.requestPermissions(wanted, 0);
    }

    private static boolean has(Context context, String permission) {
        return context.checkSelfPermission(permission) == PackageManager.PERMISSION_GRANTED;
    }
}
