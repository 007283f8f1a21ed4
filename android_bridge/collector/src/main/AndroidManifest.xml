<?xml version="1.0" encoding="utf-8"?>
<!-- The version code never changes: the desktop compares files, and Android would refuse a lower code. -->
<manifest xmlns:android="http://schemas.android.com/apk/res/android"
    package="org.selfloc.collector" android:versionCode="1" android:versionName="1">

    <uses-sdk android:minSdkVersion="28" android:targetSdkVersion="34" />
    <uses-feature android:name="android.hardware.wifi.rtt" android:required="false" />

    <uses-permission android:name="android.permission.ACCESS_COARSE_LOCATION" />
    <uses-permission android:name="android.permission.ACCESS_FINE_LOCATION" />
    <uses-permission android:name="android.permission.ACCESS_WIFI_STATE" />
    <uses-permission android:name="android.permission.CHANGE_WIFI_STATE" />
    <uses-permission android:name="android.permission.FOREGROUND_SERVICE" />
    <uses-permission android:name="android.permission.FOREGROUND_SERVICE_LOCATION" />
    <uses-permission android:name="android.permission.INTERNET" />
    <uses-permission android:name="android.permission.NEARBY_WIFI_DEVICES" />
    <uses-permission android:name="android.permission.POST_NOTIFICATIONS" />
    <uses-permission android:name="android.permission.VIBRATE" />
    <uses-permission android:name="android.permission.WAKE_LOCK" />

    <!-- A large heap, because the journal of an hour out of reach is held in memory. -->
    <application android:label="@string/app_name" android:icon="@drawable/icon" android:allowBackup="false"
        android:largeHeap="true" android:theme="@android:style/Theme.DeviceDefault.NoActionBar">

        <activity android:name=".android.MainActivity" android:exported="true" android:screenOrientation="portrait"
            android:showWhenLocked="true" android:turnScreenOn="true">
            <intent-filter>
                <action android:name="android.intent.action.MAIN" />
                <category android:name="android.intent.category.LAUNCHER" />
            </intent-filter>
        </activity>

        <!-- adb's shell holds DUMP and ordinary apps cannot, so none of them can redirect the scans. -->
        <activity android:name=".android.PairingActivity" android:exported="true"
            android:permission="android.permission.DUMP" android:taskAffinity="" android:excludeFromRecents="true"
            android:theme="@android:style/Theme.NoDisplay" />

        <service android:name=".android.CollectorService" android:exported="false"
            android:foregroundServiceType="location" />
    </application>
</manifest>
