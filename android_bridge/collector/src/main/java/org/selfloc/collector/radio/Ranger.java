package org.selfloc.collector.radio;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.json.JSONException;

/** Ranges any number of APs, in as many requests as that takes. */
final class Ranger {
    private static final double TIMEOUT_S = 6; // Android gives up after 5 s, and should say so
    private static final double STALE_S = 0.5; // timestamps come from the Wi-Fi chip, so they get some slack
    private static final int FAILURES_TO_REPORT = 3;

    private final Radio radio;
    private final Neighbourhood neighbourhood;
    private final List<AccessPoint> waiting = new ArrayList<>();
    private Round round;
    private Future<List<Range>> request;
    private double requestedS;
    private int failuresInARow;

    Ranger(Radio radio, Neighbourhood neighbourhood) {
        this.radio = radio;
        this.neighbourhood = neighbourhood;
    }

    boolean busy() {
        return request != null;
    }

    boolean failing() {
        return failuresInARow >= FAILURES_TO_REPORT;
    }

    void begin(List<AccessPoint> accessPoints) {
        round = new Round(radio.clockS());
        waiting.clear();
        waiting.addAll(accessPoints);
        requestNextBatch();
    }

    /** Ends the round as soon as the radio allows: a request cannot be taken back. */
    void cutShort() {
        waiting.clear();
    }

    /** The round that has just ended, or null. */
    Round poll() throws JSONException {
        if (request == null || (!request.isDone() && radio.clockS() - requestedS < TIMEOUT_S)) {
            return null;
        }
        request.cancel(false);
        List<Range> ranges = resultsOf(request);
        request = null;
        ranges.removeIf(this::isStale);
        failuresInARow = ranges.isEmpty() ? failuresInARow + 1 : 0;
        for (Range range : ranges) {
            record(range);
        }
        if (waiting.isEmpty()) {
            return round;
        }
        requestNextBatch();
        return null;
    }

    private void requestNextBatch() {
        List<AccessPoint> batch = waiting.subList(0, Math.min(radio.maxPeers(), waiting.size()));
        requestedS = radio.clockS();
        request = radio.startRanging(new ArrayList<>(batch));
        batch.clear();
    }

    /** A request that fails as a whole says nothing of distance, so its APs count as not asked. */
    private static List<Range> resultsOf(Future<List<Range>> ended) {
        try {
            return new ArrayList<>(ended.get());
        } catch (CancellationException | ExecutionException | InterruptedException failure) {
            return new ArrayList<>();
        }
    }

    private boolean isStale(Range range) {
        return range.status() == Range.SUCCESS && !isRepeat(range) && range.measuredMillis() / 1e3 < requestedS - STALE_S;
    }

    /** Asked again too soon, an 802.11az AP's last result comes back from a cache. */
    private boolean isRepeat(Range success) {
        Neighbourhood.Neighbour neighbour = neighbourhood.get(success.bssid());
        return neighbour != null && success.measuredMillis() <= neighbour.measuredMillis;
    }

    private void record(Range range) throws JSONException {
        Neighbourhood.Neighbour neighbour = neighbourhood.get(range.bssid());
        if (neighbour == null) {
            return;
        }
        if (range.status() != Range.SUCCESS) {
            round.addFailure(range, neighbour.kind);
            return;
        }
        if (isRepeat(range)) {
            return;
        }
        neighbour.measuredMillis = range.measuredMillis();
        neighbour.heardS = requestedS;
        neighbour.kind = range.kind();
        neighbour.responds |= range.kind() != Kind.ONE_SIDED;
        round.addRange(range);
    }
}
