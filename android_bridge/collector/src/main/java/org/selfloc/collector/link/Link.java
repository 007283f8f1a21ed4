package org.selfloc.collector.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.util.UUID;
import org.json.JSONException;
import org.json.JSONObject;
import org.zeromq.SocketType;
import org.zeromq.ZContext;
import org.zeromq.ZMQ;

/** The connection to the hub. As JeroMQ requires, one thread makes all calls, and is never interrupted. */
public final class Link implements Closeable {
    private static final int PROTOCOL = 1;
    private static final double HELLO_AFTER_S = 1.5; // of silence from the hub
    private static final double PATIENCE_S = 2.5; // with a new connection, before the other way is tried

    public final String bootId = UUID.randomUUID().toString();
    private final Storage storage;
    private final Keys keys;
    private final boolean simulated;
    private final ZContext context = new ZContext();
    private ZMQ.Socket socket = context.createSocket(SocketType.DEALER);
    private Pairing pairing;
    private boolean onNetwork;
    private double connectedS = Double.NEGATIVE_INFINITY;
    private double greetedS = Double.NEGATIVE_INFINITY;
    private double heardS = Double.NEGATIVE_INFINITY;

    public Link(Storage storage, boolean simulated) throws IOException {
        this.storage = storage;
        this.simulated = simulated;
        keys = new Keys(storage);
    }

    public static JSONObject message(String type) throws JSONException {
        return new JSONObject().put("type", type);
    }

    /** A tunnel connects even when nothing listens, so only pings count. */
    public void heardPing(double clockS) {
        heardS = clockS;
    }

    public boolean isUp(double clockS) {
        return clockS - heardS < HELLO_AFTER_S;
    }

    public boolean onNetwork() {
        return onNetwork;
    }

    public String name() {
        return pairing == null ? "" : pairing.name;
    }

    public void rememberNetwork(JSONObject network) throws IOException {
        keys.rememberHub(network);
    }

    /** Says hello when the hub has gone quiet, on new connections: by tunnel and network in turn. */
    public void maintain(double clockS) throws IOException, JSONException {
        if (isUp(clockS) || clockS - greetedS < HELLO_AFTER_S) {
            return;
        }
        greetedS = clockS;
        Pairing latest = Pairing.load(storage); // the desktop may have restarted, and left a new token
        if (latest == null) {
            return;
        }
        boolean justPaired = pairing == null || !pairing.token.equals(latest.token);
        pairing = latest;
        if (justPaired || clockS - connectedS > PATIENCE_S) {
            connectedS = clockS;
            reconnect(!justPaired && !onNetwork && keys.knowHub());
        }
        send(message("hello")
                .put("protocol", PROTOCOL)
                .put("token", pairing.token)
                .put("phone_id", pairing.phoneId)
                .put("boot_id", bootId)
                .put("name", pairing.name)
                .put("simulated", simulated)
                .put("public_key", keys.publicKey));
    }

    /** Drops the message if the queue is full: whatever matters is sent again. */
    public void send(Object json) {
        socket.send(json.toString().getBytes(UTF_8), ZMQ.DONTWAIT);
    }

    /** Null if nothing comes in time. */
    public JSONObject receive(int waitMs) throws JSONException {
        socket.setReceiveTimeOut(waitMs);
        byte[] frame = socket.recv();
        return frame == null ? null : new JSONObject(new String(frame, UTF_8));
    }

    @Override
    public void close() {
        context.close();
    }

    private void reconnect(boolean overNetwork) throws JSONException {
        socket.setLinger(0);
        socket.close();
        socket = context.createSocket(SocketType.DEALER);
        onNetwork = overNetwork;
        if (overNetwork) {
            keys.connectToHub(socket);
        } else {
            socket.connect(pairing.endpoint);
        }
    }
}
