package org.selfloc.collector.radio;

import java.util.ArrayDeque;
import java.util.Deque;

/** How long the last few rounds took. */
final class Pace {
    private static final int ROUNDS_KEPT = 5;

    private final Deque<Double> durationsS = new ArrayDeque<>();

    void observe(double durationS) {
        if (settled()) {
            durationsS.removeFirst();
        }
        durationsS.addLast(Math.max(durationS, Scanner.SHORTEST_ROUND_S));
    }

    boolean settled() {
        return durationsS.size() == ROUNDS_KEPT;
    }

    /** Null until there has been a round. */
    Double roundsPerS() {
        double totalS = 0;
        for (double durationS : durationsS) {
            totalS += durationS;
        }
        return durationsS.isEmpty() ? null : durationsS.size() / totalS;
    }
}
