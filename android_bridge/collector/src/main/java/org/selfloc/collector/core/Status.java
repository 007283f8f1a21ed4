package org.selfloc.collector.core;

import java.util.ArrayList;
import java.util.List;

/** What the screen shows. It is filled in once, and then handed to another thread. */
public final class Status {
    public enum Connection { NONE, CABLE, NETWORK }

    public String name = "";
    public Connection connection = Connection.NONE;
    /** Null between captures. */
    public String point;
    public int taken;
    /** Zero on a walk, and where the dwell is a time. */
    public int wanted;
    /** Zero unless the dwell is a time. */
    public int secondsLeft;
    public int unsent;
    /** Empty unless this phone leads. The next point comes first. */
    public List<String> points = new ArrayList<>();
    public final List<String> advice = new ArrayList<>();
    public boolean flashing;

    public boolean canTrigger() {
        return connection != Connection.NONE && point == null && !points.isEmpty();
    }
}
