package org.selfloc.collector.radio;

/** How a reading was taken. */
public enum Kind {
    WIFI_SCAN(0),
    MC(2),
    AZ(3),
    ONE_SIDED(4);

    final int wireNumber;

    Kind(int wireNumber) {
        this.wireNumber = wireNumber;
    }
}
