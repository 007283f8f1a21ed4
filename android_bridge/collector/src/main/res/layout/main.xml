<?xml version="1.0" encoding="utf-8"?>
<!-- The screen stays on, because a phone that dozes cannot range. -->
<FrameLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:layout_width="match_parent" android:layout_height="match_parent" android:keepScreenOn="true">

    <LinearLayout android:layout_width="match_parent" android:layout_height="match_parent"
        android:orientation="vertical" android:padding="24dp">

        <TextView android:id="@+id/name" style="@style/Line" android:textSize="22sp" android:textStyle="bold" />
        <TextView android:id="@+id/link" style="@style/Line" />
        <TextView android:id="@+id/point" style="@style/Line" android:layout_height="0dp" android:layout_weight="1"
            android:autoSizeTextType="uniform" android:maxLines="1" android:textColor="?android:textColorPrimary" />
        <TextView android:id="@+id/count" style="@style/Line" android:textSize="20sp" />
        <ProgressBar android:id="@+id/progress" style="?android:progressBarStyleHorizontal"
            android:layout_width="match_parent" android:layout_height="24dp" />
        <TextView android:id="@+id/unsent" style="@style/Line" />
        <TextView android:id="@+id/advice" style="@style/Line" android:textColor="#FFB74D" />
        <Button android:id="@+id/settings" style="@style/Line" android:text="@string/settings" />

        <LinearLayout android:id="@+id/lead" style="@style/Line" android:orientation="vertical">
            <Spinner android:id="@+id/picker" style="@style/Line" android:minHeight="48dp"
                android:contentDescription="@string/pick" />
            <Button android:id="@+id/trigger" style="@style/Line" android:minHeight="96dp" android:textSize="20sp"
                android:text="@string/trigger" />
        </LinearLayout>

        <Button android:id="@+id/quit" style="?android:borderlessButtonStyle" android:layout_width="wrap_content"
            android:layout_height="wrap_content" android:layout_gravity="end" android:text="@string/quit" />
    </LinearLayout>

    <View android:id="@+id/flash" android:layout_width="match_parent" android:layout_height="match_parent"
        android:background="#FFEB3B" android:visibility="gone" />
</FrameLayout>
