package org.selfloc.collector.link;

import java.io.IOException;
import org.json.JSONException;
import org.json.JSONObject;

/** What the desktop hands over through adb. */
public final class Pairing {
    private static final String FILE = "pairing.json";

    final String endpoint;
    final String token;
    final String phoneId;
    final String name;

    private Pairing(String json) throws JSONException {
        JSONObject fields = new JSONObject(json);
        endpoint = fields.getString("endpoint");
        token = fields.getString("token");
        phoneId = fields.getString("phone_id");
        name = fields.getString("name");
    }

    public static void save(Storage storage, String json) throws IOException, JSONException {
        new Pairing(json);
        storage.replace(FILE, json);
    }

    /** Null if the phone has never been plugged in. */
    static Pairing load(Storage storage) throws IOException, JSONException {
        String json = storage.read(FILE);
        return json.isEmpty() ? null : new Pairing(json);
    }
}
