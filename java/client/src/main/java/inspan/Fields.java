package inspan;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.DoubleStream;

/** Values by the names of docs/reference.md. Asking for one that is absent is an error. */
public class Fields {
  final JsonObject json;
  final List<Form.Part> parts;

  Fields(JsonObject json, List<Form.Part> parts) {
    this.json = json;
    this.parts = parts;
  }

  Fields(JsonObject json) {
    this(json, List.of());
  }

  public final boolean has(String name) {
    return json.has(name);
  }

  public final boolean flag(String name) {
    return member(name).getAsBoolean();
  }

  public final long integer(String name) {
    return member(name).getAsLong();
  }

  public final double real(String name) {
    return member(name).isJsonObject() ? array(name).toDoubles()[0] : realOf(member(name));
  }

  public final String text(String name) {
    return member(name).isJsonObject()
        ? new String(bytes(name), UTF_8)
        : member(name).getAsString();
  }

  public final List<String> texts(String name) {
    return member(name).getAsJsonArray().asList().stream().map(JsonElement::getAsString).toList();
  }

  public final byte[] bytes(String name) {
    ByteBuffer content = part(name).content();
    byte[] bytes = new byte[content.remaining()];
    content.get(content.position(), bytes);
    return bytes;
  }

  public final NdArray array(String name) {
    return member(name).isJsonObject() ? arrayOf(part(name)) : table(name, false, 1);
  }

  public final List<NdArray> arrays(String name) {
    member(name);
    return partsOf(name).stream().map(Fields::arrayOf).toList();
  }

  public final List<Fields> records(String name) {
    return records(name, Fields::new);
  }

  final <T> List<T> records(String name, Function<JsonObject, T> make) {
    return member(name).getAsJsonArray().asList().stream()
        .map(JsonElement::getAsJsonObject)
        .map(make)
        .toList();
  }

  /** In a record it is nested lists, which do not tell their type, nor their width if empty. */
  final NdArray table(String name, boolean isWhole, int columns) {
    if (member(name).isJsonObject()) {
      return array(name);
    }
    List<Integer> sides = new ArrayList<>();
    for (JsonElement level = member(name);
        level instanceof JsonArray list;
        level = list.isEmpty() ? null : list.get(0)) {
      sides.add(list.size());
    }
    if (sides.equals(List.of(0)) && columns > 1) {
      sides.add(columns);
    }
    int[] shape = sides.stream().mapToInt(Integer::intValue).toArray();
    DoubleStream values = flatten(member(name));
    return isWhole
        ? NdArray.of(values.mapToInt(value -> (int) value).toArray(), shape)
        : NdArray.of(values.toArray(), shape);
  }

  final JsonElement member(String name) {
    if (!has(name)) {
      throw new InspanException("not_found", "there is no '" + name + "' among " + json.keySet());
    }
    return json.get(name);
  }

  final List<Form.Part> partsOf(String name) {
    return parts.stream().filter(part -> part.name().equals("outputs." + name)).toList();
  }

  private Form.Part part(String name) {
    member(name);
    return partsOf(name).stream()
        .findFirst()
        .orElseThrow(
            () ->
                new InspanException(
                    "invalid_argument", name + " is a plain value, or was kept on the server"));
  }

  private static NdArray arrayOf(Form.Part part) {
    return Npy.decode(part.content());
  }

  private static double realOf(JsonElement value) {
    return value.isJsonNull() ? Double.NaN : value.getAsDouble();
  }

  private static DoubleStream flatten(JsonElement value) {
    return value instanceof JsonArray list
        ? list.asList().stream().flatMapToDouble(Fields::flatten)
        : DoubleStream.of(realOf(value));
  }

  /** As JSON, without the contents of arrays that came in binary. */
  @Override
  public final String toString() {
    return json.toString();
  }
}
