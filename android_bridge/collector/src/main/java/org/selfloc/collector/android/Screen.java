package org.selfloc.collector.android;

import android.app.Activity;
import android.os.SystemClock;
import android.view.View;
import android.widget.ArrayAdapter;
import android.widget.ProgressBar;
import android.widget.Spinner;
import android.widget.TextView;
import java.util.ArrayList;
import java.util.List;
import org.selfloc.collector.R;
import org.selfloc.collector.core.Status;

/** Puts a status into the views of layout/main.xml. */
final class Screen {
    private static final long FLASH_MS = 400;
    private static final int[] CONNECTION_TEXTS = {R.string.no_link, R.string.cable_link, R.string.network_link};

    private final Activity activity;
    private final Spinner picker;
    private List<String> offered = new ArrayList<>();

    Screen(Activity activity) {
        this.activity = activity;
        picker = (Spinner) activity.findViewById(R.id.picker);
    }

    String pickedPoint() {
        return (String) picker.getSelectedItem();
    }

    void show(Status status, boolean permitted) {
        offer(status.points);
        setText(R.id.name, status.name);
        setText(R.id.link, activity.getString(CONNECTION_TEXTS[status.connection.ordinal()]));
        setText(R.id.point, status.point != null ? status.point : offered.isEmpty() ? "–" : pickedPoint());
        setText(R.id.count, count(status));
        setText(R.id.unsent, status.unsent == 0 ? "" : activity.getString(R.string.unsent, status.unsent));
        setText(R.id.advice, String.join("\n\n", status.advice));
        ProgressBar progress = (ProgressBar) activity.findViewById(R.id.progress);
        progress.setIndeterminate(status.point != null && status.wanted == 0);
        progress.setMax(Math.max(status.wanted, 1));
        progress.setProgress(status.taken);
        activity.findViewById(R.id.trigger).setEnabled(status.canTrigger());
        setVisible(R.id.lead, !offered.isEmpty());
        setVisible(R.id.settings, !permitted);
        setVisible(R.id.flash, status.flashing && SystemClock.uptimeMillis() / FLASH_MS % 2 == 0);
    }

    private String count(Status status) {
        if (status.point == null) {
            return activity.getString(offered.isEmpty() ? R.string.waiting : R.string.next_point);
        }
        if (status.secondsLeft > 0) {
            return activity.getString(R.string.dwelling, status.secondsLeft, status.taken);
        }
        return activity.getString(status.wanted == 0 ? R.string.walking : R.string.standing, status.taken, status.wanted);
    }

    /** The surveyor's pick stands until the desktop offers something else. */
    private void offer(List<String> points) {
        if (!points.equals(offered)) {
            offered = points;
            picker.setAdapter(new ArrayAdapter<>(activity, android.R.layout.simple_spinner_dropdown_item, points));
        }
    }

    private void setText(int id, String text) {
        ((TextView) activity.findViewById(id)).setText(text);
    }

    private void setVisible(int id, boolean visible) {
        activity.findViewById(id).setVisibility(visible ? View.VISIBLE : View.GONE);
    }
}
