package android.app;

import android.content.Context;

public class Notification {
    public static class Builder {
        public Builder(Context context, String channelId) {}
        public native Builder setSmallIcon(int icon);
        public native Builder setContentTitle(CharSequence title);
        public native Builder setContentIntent(PendingIntent intent);
        public native Notification build();
    }
}
