package inspan;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Requests to one server. No wait outlasts the server, or an interruption. */
final class Transport {
  private static final long LOOK_UP_MILLISECONDS = 100;

  /** Below the least limit that a server can have. */
  private static final long SMALL_BODY_BYTES = 1 << 20;

  /** The answer to a request that succeeded. */
  record Answer(String type, ByteBuffer body) {
    JsonObject json() {
      return parse(UTF_8.decode(body.duplicate()).toString());
    }
  }

  private final HttpClient client;
  private final String base;
  private final String key;
  final Child child;
  volatile Duration patience = Duration.ofMinutes(1);
  private volatile boolean isClosed;

  Transport(URI url, String key, HttpClient.Builder builder, Child child) {
    if (url.getHost() == null
        || url.getUserInfo() != null
        || !String.valueOf(url.getScheme()).matches("https?")) {
      throw new InspanException(
          "invalid_argument", "the server's URL must be like http://HOST:PORT");
    }
    this.base = url.toString().replaceAll("/+$", "");
    this.key = key == null ? "" : key.strip();
    if (!this.key.matches("[!-~]*")) {
      throw new InspanException("invalid_argument", "the key has characters that no key has");
    }
    boolean isLoopback = url.getHost().matches("localhost|127(\\.\\d+){3}|\\[::1]");
    boolean isClear = url.getScheme().equals("http") && !isLoopback;
    if (isClear && !this.key.isEmpty() && !"1".equals(System.getenv("INSPAN_PLAIN_HTTP"))) {
      throw new InspanException(
          "invalid_argument",
          "the key would cross the network in clear; use https://, or set INSPAN_PLAIN_HTTP=1 if"
              + " the network itself is encrypted");
    }
    this.child = child;
    // Handing each buffer to another thread would double the time of a transfer.
    this.client = builder.version(HttpClient.Version.HTTP_1_1).executor(Runnable::run).build();
  }

  /** A full queue, or a proxy that cannot reach the server, whose own errors have a code. */
  private static boolean isWorthRepeating(HttpResponse<byte[]> response) {
    int status = response.statusCode();
    return status == 429
        || status >= 502
            && status <= 504
            && !new String(response.body(), UTF_8).contains("\"code\":\"");
  }

  /** The body may be null. Headers are names and values by turns. */
  Answer send(String method, String path, Body body, String... headers) {
    long start = System.nanoTime();
    while (true) {
      HttpResponse<byte[]> response;
      try {
        response = await(start(method, path, body, BodyHandlers.ofByteArray(), headers));
      } catch (InspanException failure) {
        if (isLost(failure) && body != null && body.contentLength() > SMALL_BODY_BYTES) {
          explainRefusal(body);
        }
        throw failure;
      }
      Answer answer =
          new Answer(
              response.headers().firstValue("Content-Type").orElse(""),
              ByteBuffer.wrap(response.body()));
      if (response.statusCode() / 100 == 2) {
        return answer;
      }
      if (!isWorthRepeating(response) || hasWaitedEnough(start)) {
        throw errorOf(response.statusCode(), answer);
      }
      pause(1000);
    }
  }

  /** A server that refuses a large body may close before this side has read why. */
  private void explainRefusal(Body body) {
    long most =
        send("GET", "/v1/ops", null).json().getAsJsonObject("limits").get("body_bytes").getAsLong();
    if (body.contentLength() > most) {
      throw new InspanException(
          "too_large",
          "the request has " + body.contentLength() + " bytes, and the server takes " + most);
    }
  }

  <T> CompletableFuture<HttpResponse<T>> start(
      String method,
      String path,
      Body body,
      HttpResponse.BodyHandler<T> handler,
      String... headers) {
    pause(0);
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(base + path));
    request.method(method, body == null ? HttpRequest.BodyPublishers.noBody() : body);
    if (body != null) {
      request.header("Content-Type", body.type());
    }
    if (!key.isEmpty()) {
      request.header("Authorization", "Bearer " + key);
    }
    return client.sendAsync(
        (headers.length > 0 ? request.headers(headers) : request).build(), handler);
  }

  /** Work may take hours, so meanwhile the server is asked whether it still lives. */
  <T> T await(CompletableFuture<T> future) {
    CompletableFuture<?> probe = CompletableFuture.completedFuture(null);
    long lastSign = System.nanoTime();
    try {
      while (!hasWaitedEnough(lastSign)) {
        try {
          return future.get(LOOK_UP_MILLISECONDS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException notYet) {
          pause(0);
        }
        if (probe.isDone() && System.nanoTime() - lastSign > patience.toNanos() / 4) {
          // A server that is draining refuses the connection, but will still answer the request.
          lastSign =
              isRefused(probe) || !probe.isCompletedExceptionally() ? System.nanoTime() : lastSign;
          probe = start("GET", "/v2/health/live", null, BodyHandlers.discarding());
        }
      }
      throw new InspanException(
          "io_failure",
          base + " has given no sign of life for " + patience.toSeconds() + " seconds");
    } catch (ExecutionException failure) {
      if (child != null) {
        pause(500); // Its sockets close a moment before it has ended.
      }
      throw new InspanException(
          "io_failure", "no answer from " + base + ": " + failure.getCause(), failure.getCause());
    } catch (InterruptedException interruption) {
      throw interrupted();
    } finally {
      future.cancel(true); // Closes the connection, which cancels a call.
      probe.cancel(true);
    }
  }

  private static boolean isRefused(CompletableFuture<?> probe) {
    return probe
        .handle(
            (answer, failure) -> failure != null && failure.getCause() instanceof ConnectException)
        .join();
  }

  /** Whether the connection failed, and the server may come back. */
  boolean isLost(InspanException failure) {
    return failure.getCause() instanceof IOException;
  }

  boolean hasWaitedEnough(long sinceNanoseconds) {
    return System.nanoTime() - sinceNanoseconds > patience.toNanos();
  }

  /** Throws if there is no point in going on. */
  void pause(long milliseconds) {
    if (isClosed) {
      throw new InspanException("cancelled", "the client has been closed");
    }
    try {
      if (child != null) {
        child.requireAlive(milliseconds);
      } else if (milliseconds > 0) {
        Thread.sleep(milliseconds);
      }
    } catch (InterruptedException interruption) {
      throw interrupted();
    }
  }

  void close() {
    isClosed = true;
    if (child != null) {
      child.end();
    }
  }

  private InspanException errorOf(int status, Answer answer) {
    JsonObject error =
        answer.type().startsWith("application/json") ? answer.json() : new JsonObject();
    if (error.has("code") && error.has("error")) {
      return new InspanException(error.get("code").getAsString(), error.get("error").getAsString());
    }
    return new InspanException("io_failure", base + " answered with HTTP status " + status);
  }

  static JsonObject parse(String text) {
    try {
      return JsonParser.parseString(text).getAsJsonObject();
    } catch (JsonParseException | IllegalStateException failure) {
      throw notUnderstood(failure);
    }
  }

  static String escape(String segment) {
    return URLEncoder.encode(segment, UTF_8).replace("+", "%20").replace("%40", "@");
  }

  static InspanException notUnderstood(RuntimeException cause) {
    return new InspanException(
        "io_failure", "the answer is not what this version of inspan expects", cause);
  }

  static InspanException interrupted() {
    Thread.currentThread().interrupt();
    return new InspanException("cancelled", "the thread was interrupted");
  }
}
