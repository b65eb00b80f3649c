package inspan;

import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Work in a server's queue. Waiting for it outlasts a restart of that server.
 *
 * @param <R> the result
 */
public final class Job<R extends Result> {
  private static final long LONGEST_PAUSE_MILLISECONDS = 250;

  /**
   * How far it is.
   *
   * @param state queued, running, done, failed or cancelled
   * @param progress from 0 to 1 within the stage
   */
  public record Status(String state, String stage, double progress) {
    public boolean hasEnded() {
      return !state.equals("queued") && !state.equals("running");
    }
  }

  private final Transport transport;
  private final String id;
  private final Function<Transport.Answer, R> finish;

  Job(Transport transport, String id, Function<Transport.Answer, R> finish) {
    this.transport = transport;
    this.id = id;
    this.finish = finish;
  }

  public String id() {
    return id;
  }

  public Status status() {
    return statusOf(transport.send("GET", path(), null));
  }

  /** A job that has ended stays as it is. */
  public Status cancel() {
    return statusOf(transport.send("DELETE", path(), null));
  }

  /** Cancels it, and removes it and its result from the server. */
  public void forget() {
    transport.send("DELETE", path() + "?forget=true", null);
  }

  /** Waits for the end. Interrupting the thread ends only the wait. */
  public R result() {
    return result(status -> {});
  }

  /** The same, and reports a few times a second, on this thread. */
  public R result(Consumer<Status> onProgress) {
    for (long pause = 2; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLISECONDS)) {
      Status status = patiently(this::status);
      onProgress.accept(status);
      if (status.state().equals("cancelled")) {
        throw new InspanException("cancelled", "the job was cancelled");
      }
      if (status.hasEnded()) {
        return finish.apply(patiently(() -> transport.send("GET", path() + "/result", null)));
      }
      transport.pause(pause);
    }
  }

  private <T> T patiently(Supplier<T> request) {
    for (long start = System.nanoTime(); ; transport.pause(LONGEST_PAUSE_MILLISECONDS)) {
      try {
        return request.get();
      } catch (InspanException failure) {
        if (!transport.isLost(failure) || transport.hasWaitedEnough(start)) {
          throw failure;
        }
      }
    }
  }

  private static Status statusOf(Transport.Answer answer) {
    Fields job = new Fields(answer.json());
    return new Status(job.text("state"), job.text("stage"), job.real("progress"));
  }

  private String path() {
    return "/v1/jobs/" + Transport.escape(id);
  }
}
