<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="48dp" android:height="48dp" android:viewportWidth="24" android:viewportHeight="24">
    <path android:fillColor="#2F81F7" android:pathData="M9,12a3,3 0,1 0,6 0a3,3 0,1 0,-6 0" />
    <path android:strokeColor="#2F81F7" android:strokeWidth="1.5"
        android:pathData="M5.5,12a6.5,6.5 0,1 0,13 0a6.5,6.5 0,1 0,-13 0M2,12a10,10 0,1 0,20 0a10,10 0,1 0,-20 0" />
</vector>
