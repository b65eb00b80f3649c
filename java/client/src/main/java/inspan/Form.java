package inspan;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A multipart form, as calls and their answers travel. Each part states its length. */
final class Form {
  private static final int ALIGNMENT = 64;
  private static final Pattern HEAD =
      Pattern.compile(
          "name=\"([^\"]*)\"(?:; filename=\"([^\"]*)\")?\r\n"
              + "(?:Content-Type: (.*)\r\n"
              + ")?Content-Length: *(\\d+)");

  /** A part of an answer. The file name is empty unless it is to be written as a file. */
  record Part(String name, String fileName, ByteBuffer content) {}

  private final String boundary = UUID.randomUUID().toString();
  private final List<ByteBuffer> pieces = new ArrayList<>();
  private long size;

  void addField(String name, String text) {
    addPart(name, "", UTF_8.encode(text));
  }

  void add(String name, Data data) {
    if (data instanceof Kept kept) {
      addField(name, "array:" + kept.id());
    } else if (data instanceof NdArray array) {
      addPart(
          name,
          "; filename=\"\"\r\nContent-Type: " + Npy.MEDIA_TYPE,
          Npy.header(array),
          array.bytes());
    } else if (data instanceof ByteData bytes) {
      addFile(name, bytes.name(), ByteBuffer.wrap(bytes.contents()));
    } else if (data instanceof FileData file) {
      addFile(name, file.path().toString(), LocalFiles.read(file.path()));
    } else {
      throw new InspanException("invalid_argument", name + " is null");
    }
  }

  private void addFile(String name, String fileName, ByteBuffer... contents) {
    addPart(name, "; filename=\"" + escape(fileName) + "\"", contents);
  }

  /** Contents begin at a multiple of 64 bytes, so that the server need not copy an array. */
  private void addPart(String name, String details, ByteBuffer... contents) {
    long length = new Body("", List.of(contents)).contentLength();
    String head =
        delimiter()
            + "\r\nContent-Disposition: form-data; name=\""
            + escape(name)
            + "\""
            + details
            + "\r\nContent-Length: ";
    String rest = length + "\r\n\r\n";
    int padding = Math.floorMod(-(size + (head + rest).getBytes(UTF_8).length), ALIGNMENT);
    ByteBuffer heading = UTF_8.encode(head + " ".repeat(padding) + rest);
    size += heading.remaining() + length;
    pieces.add(heading);
    pieces.addAll(List.of(contents));
  }

  private String delimiter() {
    return (pieces.isEmpty() ? "--" : "\r\n--") + boundary;
  }

  private static String escape(String text) {
    return text.replace("\"", "%22").replace("\r", "%0D").replace("\n", "%0A").replace("\\", "%5C");
  }

  Body body() {
    List<ByteBuffer> whole = new ArrayList<>(pieces);
    whole.add(UTF_8.encode(delimiter() + "--\r\n"));
    return new Body("multipart/form-data; boundary=" + boundary, whole);
  }

  /** The parts share the body. */
  static List<Part> parse(ByteBuffer body) {
    List<Part> parts = new ArrayList<>();
    int start = 0;
    for (int at = 0; at <= body.limit() - 4; at++) {
      if (body.getInt(at) != 0x0D0A0D0A) { // An empty line ends the headers.
        continue;
      }
      Matcher head = HEAD.matcher(UTF_8.decode(body.slice(start, at - start)));
      if (!head.find() || Double.parseDouble(head.group(4)) > body.limit() - at - 4) {
        throw Transport.notUnderstood(null);
      }
      int length = Integer.parseInt(head.group(4));
      String fileName = head.group(2) == null ? "" : head.group(2);
      parts.add(new Part(head.group(1), fileName, body.slice(at + 4, length)));
      start = at + 4 + length;
      at = start;
    }
    return parts;
  }
}
