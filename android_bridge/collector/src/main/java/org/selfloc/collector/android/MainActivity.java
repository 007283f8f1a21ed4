package org.selfloc.collector.android;

import android.app.Activity;
import android.content.Intent;
import android.net.Uri;
import android.os.Bundle;
import android.os.Handler;
import android.os.Looper;
import android.provider.Settings;
import android.util.Log;
import org.selfloc.collector.R;
import org.selfloc.collector.core.Status;
import org.selfloc.collector.radio.Fault;

/** Asks for the permissions, starts the service, and shows its status. */
public final class MainActivity extends Activity {
    private static final long REFRESH_MS = 100;

    private final Handler handler = new Handler(Looper.getMainLooper());
    private Screen screen;

    @Override
    protected void onCreate(Bundle state) {
        super.onCreate(state);
        setContentView(R.layout.main);
        screen = new Screen(this);
        findViewById(R.id.trigger).setOnClickListener(view -> trigger());
        findViewById(R.id.quit).setOnClickListener(view -> quit());
        findViewById(R.id.settings).setOnClickListener(view -> startActivity(
                new Intent(Settings.ACTION_APPLICATION_DETAILS_SETTINGS, Uri.parse("package:" + getPackageName()))));
        if (state == null && !Permissions.granted(this)) {
            Permissions.request(this);
        }
    }

    @Override
    protected void onResume() {
        super.onResume();
        refresh();
    }

    @Override
    protected void onPause() {
        handler.removeCallbacksAndMessages(null);
        super.onPause();
    }

    private void refresh() {
        Status status = CollectorService.running == null ? new Status() : CollectorService.running.status;
        boolean permitted = CollectorService.running != null || Permissions.granted(this);
        if (!permitted) {
            status.advice.add(Fault.PERMISSIONS.advice);
        } else if (CollectorService.running == null && !isFinishing()) {
            startCollecting();
        }
        screen.show(status, permitted);
        handler.postDelayed(this::refresh, REFRESH_MS);
    }

    /** While the screen wakes, Android may still count the app as in the background. The next refresh tries again. */
    private void startCollecting() {
        try {
            startService(new Intent(this, CollectorService.class));
        } catch (IllegalStateException tooSoon) {
            Log.w("selfloc", "The service cannot start yet: " + tooSoon.getMessage());
        }
    }

    private void trigger() {
        if (CollectorService.running != null) {
            CollectorService.running.worker.press(screen.pickedPoint());
        }
    }

    private void quit() {
        stopService(new Intent(this, CollectorService.class));
        finish();
    }
}
