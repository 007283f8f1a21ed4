package org.selfloc.collector.link;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import org.json.JSONException;
import org.json.JSONObject;
import org.zeromq.ZMQ;

/** For network mode: the phone's own CURVE keys, and the address and key of the hub that it was last paired with. */
final class Keys {
    private static final String OWN_FILE = "keys.txt";
    private static final String HUB_FILE = "network.json";

    final String publicKey;
    private final String secretKey;
    private final Storage storage;
    private String hub;

    Keys(Storage storage) throws IOException {
        if (storage.read(OWN_FILE).isEmpty()) {
            ZMQ.Curve.KeyPair made = ZMQ.Curve.generateKeyPair();
            storage.replace(OWN_FILE, made.publicKey + "\n" + made.secretKey);
        }
        String[] own = storage.read(OWN_FILE).split("\n");
        publicKey = own[0];
        secretKey = own[1];
        hub = storage.read(HUB_FILE);
        this.storage = storage;
    }

    boolean knowHub() {
        return !hub.isEmpty();
    }

    void rememberHub(JSONObject network) throws IOException {
        if (!network.toString().equals(hub)) {
            hub = network.toString();
            storage.replace(HUB_FILE, hub);
        }
    }

    void connectToHub(ZMQ.Socket socket) throws JSONException {
        JSONObject network = new JSONObject(hub);
        socket.setCurvePublicKey(publicKey.getBytes(US_ASCII));
        socket.setCurveSecretKey(secretKey.getBytes(US_ASCII));
        socket.setCurveServerKey(network.getString("public_key").getBytes(US_ASCII));
        socket.connect(network.getString("endpoint"));
    }
}
