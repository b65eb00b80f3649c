package inspan;

import static inspan.Support.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Servers that die, stop, restart or refuse. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LifetimeTest {
  @TempDir Path state;

  private static Inspan start() {
    return Inspan.start(Support.PROGRAM, "--policy", "cpu-only", "--threads", "1");
  }

  /** Runs the action once the child has a worker. */
  private static void whenWorking(Inspan inspan, Runnable action) {
    CompletableFuture.runAsync(
        () -> {
          while (inspan.process().orElseThrow().children().findAny().isEmpty()) {
            Thread.yield();
          }
          action.run();
        });
  }

  private static void signal(String name, ProcessHandle process) throws Exception {
    assertEquals(
        0, new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start().waitFor());
  }

  private static URI urlOf(Process server) throws IOException {
    return URI.create(server.inputReader().readLine().replace("listening on ", ""));
  }

  @Test
  void killedChildIsAnException() {
    try (Inspan inspan = start()) {
      whenWorking(inspan, inspan.process().orElseThrow()::destroyForcibly);
      assertFails("io_failure", "status 137", () -> inspan.eval(Support.ENDLESS).call());
      assertFails("io_failure", "status 137", inspan::devices);
    }
    try (Inspan inspan = start()) {
      Job<EvalCall.Outputs> job = inspan.eval(Support.ENDLESS).submit();
      assertFails(
          "io_failure",
          "status 137",
          () -> job.result(status -> inspan.process().orElseThrow().destroyForcibly()));
    }
  }

  @Test
  void stoppedChildIsAnException() throws Exception {
    try (Inspan inspan = start()) {
      signal("STOP", inspan.process().orElseThrow());
      inspan.patience(Duration.ofSeconds(1));
      NdArray large = NdArray.of(new byte[50_000_000]);
      assertFails(
          "io_failure", "no sign of life", () -> inspan.eval("sum(a)").set("a", large).call());
      signal("CONT", inspan.process().orElseThrow());
      assertEquals(2, inspan.patience(Duration.ofMinutes(1)).eval("1 + 1").call().real("value"));
    }
  }

  @Test
  void workMayOutlastThePatience() {
    try (Inspan inspan = start().patience(Duration.ofSeconds(3))) {
      assertFails(
          "deadline_exceeded",
          "deadline",
          () -> inspan.eval(Support.ENDLESS).deadline(Duration.ofSeconds(4)).call());
    }
  }

  @Test
  void interruptingOrClosingEndsTheCall() {
    Inspan inspan = start();
    whenWorking(inspan, Thread.currentThread()::interrupt);
    assertFails("cancelled", "interrupted", () -> inspan.eval(Support.ENDLESS).call());
    assertTrue(Thread.interrupted());
    inspan.close();
    assertFalse(inspan.process().orElseThrow().isAlive());
    assertFails("cancelled", "closed", inspan::devices);
  }

  @Test
  void pinsServerAndSendsNoKeyInClear() throws Exception {
    String pin = Support.run("certificate", "--state", state).inputReader().readLine();
    Process server = Support.run("serve", "--tls", "--port", 0, "--state", state);
    try {
      URI url = URI.create(server.inputReader().readLine().replace("listening on ", ""));
      try (Inspan right = Inspan.connect(url, null, Inspan.pinned(pin));
          Inspan wrong = Inspan.connect(url, null, Inspan.pinned("sha256//other"))) {
        assertFalse(right.devices().isEmpty());
        assertFails("io_failure", "pinned", wrong::devices);
      }
      URI plain = URI.create("http://0.0.0.0:" + url.getPort());
      assertFails("invalid_argument", "in clear", () -> Inspan.connect(plain, "key"));
    } finally {
      server.destroy();
    }
  }

  @Test
  void childEndsAndCleansUpWhenItsParentsPipeCloses() throws Exception {
    Process child = Support.run("serve", "--child", "--port", 0);
    JsonObject facts = Transport.parse(child.inputReader().readLine());
    try (Inspan stranger = Inspan.connect(URI.create(facts.get("url").getAsString()), null)) {
      NdArray large = NdArray.of(new byte[50_000_000]);
      assertFails("unauthorized", "key", () -> stranger.upload(large));
    } finally {
      child.getOutputStream().close();
    }
    assertEquals(0, child.waitFor());
    assertFalse(Files.exists(Path.of(facts.get("state").getAsString())));
  }

  @Test
  void wrongStartsNameTheirCause() {
    assertFails("not_found", "INSPAN_PROGRAM", () -> Inspan.start("absent-program"));
    assertFails("io_failure", "threads", () -> Inspan.start(Support.PROGRAM, "--threads", "none"));
    assertFails("invalid_argument", "URL", () -> Inspan.connect(URI.create("localhost:8080")));
  }

  @Test
  void jobOutlastsRestartOfTheServer() throws Exception {
    Process server = Support.run("serve", "--port", 0, "--state", state, "--max-body", 1);
    URI url = urlOf(server);
    try (Inspan inspan = Inspan.connect(url, null)) {
      assertFails("too_large", "", () -> inspan.upload(NdArray.of(new byte[50_000_000])));
      Job<EvalCall.Outputs> job = inspan.eval("sum(arange(2**28) % 2)").devices("cpu").submit();
      server.destroyForcibly().waitFor();
      assertFails("io_failure", url.toString(), inspan::devices);
      CompletableFuture<EvalCall.Outputs> waiting = CompletableFuture.supplyAsync(job::result);
      server = Support.run("serve", "--port", url.getPort(), "--state", state);
      assertEquals(1 << 27, waiting.join().real("value"));
    } finally {
      server.destroy();
      server.waitFor();
    }
  }
}
