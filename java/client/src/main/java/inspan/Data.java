package inspan;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** An operation's input: a file, a file's bytes, an array, or what a server keeps. */
public sealed interface Data permits NdArray, Kept, FileData, ByteData {
  /** It is read when the call is sent. A folder of structures stands for all its files. */
  static Data file(Path path) {
    return new FileData(path);
  }

  /** The contents of a file. They are not copied. */
  static Data bytes(byte[] contents) {
    return new ByteData("", contents);
  }

  /** The same, with the name that messages and indexes give it. */
  static Data bytes(String name, byte[] contents) {
    return new ByteData(name, contents);
  }

  /** A text, such as a trend's model. */
  static Data text(String text) {
    return bytes(text.getBytes(StandardCharsets.UTF_8));
  }
}
