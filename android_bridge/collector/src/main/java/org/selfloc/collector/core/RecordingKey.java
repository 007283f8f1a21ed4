package org.selfloc.collector.core;

import java.util.Objects;
import org.json.JSONException;
import org.json.JSONObject;

/** Names one recording of one survey file. */
final class RecordingKey {
    final String survey;
    private final int id;
    private final double begunS;

    /** Reads the `recording` of a message. */
    RecordingKey(JSONObject message) throws JSONException {
        JSONObject fields = message.getJSONObject("recording");
        survey = fields.getString("survey");
        id = fields.getInt("id");
        begunS = fields.getDouble("begun_s");
    }

    JSONObject toJson() throws JSONException {
        return new JSONObject().put("survey", survey).put("id", id).put("begun_s", begunS);
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof RecordingKey)) {
            return false;
        }
        RecordingKey key = (RecordingKey) other;
        return survey.equals(key.survey) && id == key.id && begunS == key.begunS;
    }

    @Override
    public int hashCode() {
        return Objects.hash(survey, id, begunS);
    }
}
