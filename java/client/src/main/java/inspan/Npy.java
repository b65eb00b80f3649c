package inspan;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** NumPy's format, version 1, as the server writes it. */
final class Npy {
  static final String MEDIA_TYPE = "application/x-npy";
  private static final String MAGIC = (char) 0x93 + "NUMPY\1\0";
  private static final int PREFIX_BYTES = 10;
  private static final Pattern HEADER =
      Pattern.compile("'descr': *'(....?)', *'fortran_order': *False, *'shape': *\\(([0-9, ]*)\\)");

  private Npy() {}

  static ByteBuffer header(NdArray array) {
    String sides =
        Arrays.stream(array.shape()).mapToObj(side -> side + ",").collect(Collectors.joining());
    String text =
        "{'descr':'" + array.type().npyName + "','fortran_order':False,'shape':(" + sides + ")}";
    text += " ".repeat(63 - (PREFIX_BYTES + text.length()) % 64) + "\n";
    return ISO_8859_1.encode(
        MAGIC + (char) (text.length() % 256) + (char) (text.length() / 256) + text);
  }

  /** Shares the file's bytes. */
  static NdArray decode(ByteBuffer given) {
    ByteBuffer file = given.slice().order(ByteOrder.LITTLE_ENDIAN);
    if (file.limit() < PREFIX_BYTES
        || !file.slice(0, MAGIC.length()).equals(ISO_8859_1.encode(MAGIC))) {
      throw new InspanException("bad_input", "it is a file, not an array");
    }
    int length =
        Math.min(Short.toUnsignedInt(file.getShort(MAGIC.length())), file.limit() - PREFIX_BYTES);
    Matcher header = HEADER.matcher(ISO_8859_1.decode(file.slice(PREFIX_BYTES, length)));
    String name = header.find() ? header.group(1) : "";
    for (NdArray.Type type : NdArray.Type.values()) {
      if (type.npyName.equals(name)) {
        int[] shape =
            Arrays.stream(header.group(2).split("[, ]+"))
                .filter(side -> !side.isEmpty())
                .mapToInt(Integer::parseInt)
                .toArray();
        return NdArray.wrap(type, file.position(PREFIX_BYTES + length), shape);
      }
    }
    throw new InspanException(
        "unsupported_format", "the array is of a type or order that NdArray lacks");
  }
}
