package org.selfloc.collector.core;

/** How the collector reaches the surveyor. It is called on the collector's thread. */
public interface Display {
    void show(Status status);

    /** Every phone has finished, so it is time to move on. */
    void pointDone();
}
