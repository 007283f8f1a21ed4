package org.selfloc.collector.android;

import android.app.Activity;
import android.os.Bundle;
import android.util.Log;
import java.io.IOException;
import org.json.JSONException;
import org.selfloc.collector.link.Pairing;
import org.selfloc.collector.link.Storage;

/** Takes the desktop's token from adb, and opens the screen. The manifest keeps other apps from starting it. */
public final class PairingActivity extends Activity {
    @Override
    protected void onCreate(Bundle state) {
        super.onCreate(state);
        try {
            Pairing.save(new Storage(getFilesDir()), String.valueOf(getIntent().getStringExtra("pairing")));
        } catch (IOException | JSONException failure) {
            Log.e("selfloc", "The pairing cannot be saved", failure);
        }
        startActivity(getPackageManager().getLaunchIntentForPackage(getPackageName()));
        finish();
    }
}
