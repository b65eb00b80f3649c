package inspan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.function.Executable;

final class Support {
  static final Path BUILD = Path.of(System.getProperty("inspan.build")).normalize();
  static final Path SAMPLES = BUILD.resolve("samples");
  static final String PROGRAM = BUILD.resolve("bin/inspan").toString();

  /** Hours of work. */
  static final String ENDLESS = "sum(sin(arange(2**39)))";

  private Support() {}

  static Process run(Object... words) throws IOException {
    Stream<String> command =
        Stream.concat(Stream.of(PROGRAM), Arrays.stream(words).map(String::valueOf));
    return new ProcessBuilder(command.toList())
        .redirectError(ProcessBuilder.Redirect.DISCARD)
        .start();
  }

  /** What the command line gives. */
  static JsonObject printed(Object... words) throws IOException {
    Process process = run(Stream.concat(Arrays.stream(words), Stream.of("--json")).toArray());
    return JsonParser.parseString(new String(process.getInputStream().readAllBytes(), UTF_8))
        .getAsJsonObject();
  }

  static void assertFails(String code, String cause, Executable call) {
    InspanException failure = assertThrows(InspanException.class, call);
    assertEquals(code, failure.code(), failure.getMessage());
    assertTrue(failure.getMessage().contains(cause), failure.getMessage());
  }
}
