package inspan;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** A server of our own. It ends when its input closes, so also when this JVM is killed. */
final class Child {
  private static final int SECONDS_TO_START = 60;
  private static final int SECONDS_TO_END = 10;

  final Process process;
  final URI url;
  final String key;
  private final Path state;
  private volatile String lastWords = "";

  Child(String program, List<String> flags) {
    List<String> command =
        new ArrayList<>(List.of(program, "serve", "--child", "--quiet", "--port", "0"));
    command.addAll(flags);
    try {
      process = new ProcessBuilder(command).start();
    } catch (IOException failure) {
      throw new InspanException(
          "not_found",
          failure.getMessage() + "; put inspan on the PATH, or name it in INSPAN_PROGRAM",
          failure);
    }
    CompletableFuture<Void> silent =
        readLines(
            process.errorReader(UTF_8),
            line -> {
              if (!line.contains("\"level\":\"info\"")) {
                lastWords = line;
              }
            });
    CompletableFuture<String> greeting = new CompletableFuture<>();
    readLines(process.inputReader(UTF_8), greeting::complete)
        .runAfterBoth(silent, () -> greeting.complete(""));
    try {
      JsonObject facts = Transport.parse(greeting.get(SECONDS_TO_START, TimeUnit.SECONDS));
      url = URI.create(facts.get("url").getAsString());
      key = facts.get("key").getAsString();
      state = Path.of(facts.get("state").getAsString());
    } catch (InterruptedException interruption) {
      process.destroyForcibly();
      throw Transport.interrupted();
    } catch (ExecutionException | TimeoutException | RuntimeException failure) {
      process.destroyForcibly();
      throw new InspanException(
          "io_failure", "'" + program + "' did not start a server. " + lastWords, failure);
    }
  }

  private static CompletableFuture<Void> readLines(BufferedReader reader, Consumer<String> take) {
    return CompletableFuture.runAsync(
            () -> reader.lines().forEach(take),
            work -> {
              Thread thread = new Thread(work, "inspan child");
              thread.setDaemon(true);
              thread.start();
            })
        .exceptionally(closed -> null);
  }

  /** Throws if it has ended, or does so within that time. */
  void requireAlive(long milliseconds) throws InterruptedException {
    if (process.waitFor(milliseconds, TimeUnit.MILLISECONDS)) {
      throw new InspanException(
          "io_failure",
          ("the inspan process has ended with status " + process.exitValue() + ". " + lastWords)
              .strip());
    }
  }

  void end() {
    try {
      process.getOutputStream().close();
      if (!process.waitFor(SECONDS_TO_END, TimeUnit.SECONDS)) {
        process.destroyForcibly().waitFor(SECONDS_TO_END, TimeUnit.SECONDS);
      }
    } catch (IOException failure) {
      process.destroyForcibly();
    } catch (InterruptedException interruption) {
      Thread.currentThread().interrupt(); // It ends by itself.
      return;
    }
    LocalFiles.remove(state); // One that was killed leaves it behind.
  }
}
