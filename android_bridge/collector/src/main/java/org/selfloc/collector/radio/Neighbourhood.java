package org.selfloc.collector.radio;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The APs round about, and which of them answer ranging. */
final class Neighbourhood {
    private static final double FORGET_AFTER_S = 120;
    private static final int PROBE_AGAIN_DB = 6; // it may have been too far away to answer
    private static final int PROBES_AT_ONCE = 3; // a capture may be waiting for the radio

    static final class Neighbour {
        AccessPoint accessPoint;
        double heardS;
        boolean responds;
        Kind kind = Kind.MC;
        long measuredMillis = Long.MIN_VALUE;
        int probedAtDbm = Integer.MIN_VALUE;
    }

    private final Map<String, Neighbour> neighbours = new TreeMap<>();

    void update(WifiScans.Result scan, boolean canForceTwoSided) {
        for (AccessPoint accessPoint : scan.heard) {
            Neighbour neighbour = neighbours.computeIfAbsent(accessPoint.bssid(), bssid -> new Neighbour());
            neighbour.accessPoint = accessPoint;
            neighbour.heardS = scan.begunS;
            neighbour.responds = accessPoint.advertisesRtt() || (neighbour.responds && canForceTwoSided);
        }
        neighbours.values().removeIf(neighbour -> scan.begunS - neighbour.heardS > FORGET_AFTER_S);
    }

    /** Null if it has been forgotten. */
    Neighbour get(String bssid) {
        return neighbours.get(bssid);
    }

    List<AccessPoint> responders() {
        List<AccessPoint> responders = new ArrayList<>();
        for (Neighbour neighbour : neighbours.values()) {
            if (neighbour.responds) {
                responders.add(neighbour.accessPoint);
            }
        }
        return responders;
    }

    /** Many APs answer without advertising it. These are the strongest that are worth a try, and now count as tried. */
    List<AccessPoint> takeProbes() {
        List<Neighbour> untried = new ArrayList<>(neighbours.values());
        untried.removeIf(each -> each.responds || each.accessPoint.rssiDbm() < each.probedAtDbm + PROBE_AGAIN_DB);
        untried.sort((one, other) -> other.accessPoint.rssiDbm() - one.accessPoint.rssiDbm());
        List<AccessPoint> probes = new ArrayList<>();
        for (Neighbour neighbour : untried.subList(0, Math.min(PROBES_AT_ONCE, untried.size()))) {
            neighbour.probedAtDbm = neighbour.accessPoint.rssiDbm();
            probes.add(neighbour.accessPoint);
        }
        return probes;
    }
}
