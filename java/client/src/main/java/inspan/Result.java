package inspan;

import com.google.gson.JsonObject;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What every operation gives beside its own outputs. */
public class Result extends Fields {
  private final Transport transport;

  private Result(Transport transport, JsonObject json, List<Form.Part> parts) {
    super(json, parts);
    this.transport = transport;
  }

  /** For a subclass that gives the same outputs their types. */
  Result(Result other) {
    this(other.transport, other.json, other.parts);
  }

  static Result of(Transport transport, Transport.Answer answer) {
    if (answer.type().startsWith("application/json")) { // A job that another client submitted.
      return new Result(transport, answer.json(), List.of());
    }
    List<Form.Part> parts = Form.parse(answer.body());
    if (parts.isEmpty()) {
      throw Transport.notUnderstood(null);
    }
    return new Result(transport, new Transport.Answer("", parts.get(0).content()).json(), parts);
  }

  public final List<String> warnings() {
    return texts("warnings");
  }

  /** The time that the work took on the server. */
  public final double seconds() {
    return run().real("seconds");
  }

  /** Each device's share of the work, from 0 to 1, by its id. */
  public final Map<String, Double> devices() {
    Map<String, Double> shares = new LinkedHashMap<>();
    run().records("devices").forEach(device -> shares.put(device.text("id"), device.real("share")));
    return shares;
  }

  /** An output that {@link Call#keep} has left on the server. */
  public final Kept kept(String name) {
    if (!member(name).isJsonObject() || !json.getAsJsonObject(name).has("handle")) {
      throw new InspanException("invalid_argument", name + " was not kept on the server");
    }
    return new Kept(transport, json.getAsJsonObject(name).get("id").getAsString());
  }

  private Fields run() {
    return new Fields(member("run").getAsJsonObject());
  }
}
