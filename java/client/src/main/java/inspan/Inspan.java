package inspan;

import java.io.Closeable;
import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** A server, elsewhere or as a child process. Any number of threads may share it. */
public final class Inspan extends Operations implements Closeable {
  private Inspan(Transport transport) {
    super(transport);
  }

  /** Starts the program that INSPAN_PROGRAM names, or else inspan from the PATH. */
  public static Inspan start() {
    return start(Objects.requireNonNullElse(System.getenv("INSPAN_PROGRAM"), "inspan"));
  }

  /** Starts that program, with further flags of {@code inspan serve}. */
  public static Inspan start(String program, String... flags) {
    Child child = new Child(program, List.of(flags));
    HttpClient.Builder direct = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY);
    return new Inspan(new Transport(child.url, child.key, direct, child));
  }

  /** With the key in INSPAN_KEY, if there is one. */
  public static Inspan connect(URI url) {
    return connect(url, System.getenv("INSPAN_KEY"));
  }

  /** With the pin in INSPAN_PIN, if there is one. */
  public static Inspan connect(URI url, String key) {
    String pin = Objects.requireNonNullElse(System.getenv("INSPAN_PIN"), "");
    return connect(url, key, pin.isBlank() ? HttpClient.newBuilder() : pinned(pin));
  }

  /** The builder may have a proxy, or certificates to trust. */
  public static Inspan connect(URI url, String key, HttpClient.Builder http) {
    return new Inspan(new Transport(url, key, http, null));
  }

  /** For {@code connect}: trusts only the server where {@code inspan certificate} prints this. */
  public static HttpClient.Builder pinned(String pin) {
    return HttpClient.newBuilder().sslContext(Pin.contextFor(pin.strip()));
  }

  /** How long a silent, busy or restarting server is waited for; by default a minute. */
  public Inspan patience(Duration time) {
    transport.patience = time;
    return this;
  }

  /** The child process, if there is one. */
  public Optional<ProcessHandle> process() {
    return Optional.ofNullable(transport.child).map(child -> child.process.toHandle());
  }

  /** An operation or a user's kernel, by NAME or NAME@VERSION. */
  public Call.Named operation(String name) {
    return new Call.Named(transport, name);
  }

  /** Compiles and stores a kernel; see docs/your-kernels.md. Gives its version. */
  public long register(String name, String signature, String source) {
    Form form = new Form();
    form.addField("name", name);
    form.addField("signature", signature);
    form.addField("source", source);
    return new Fields(transport.send("POST", "/v1/kernels", form.body()).json()).integer("version");
  }

  /** It stays until it has gone unused for an hour. */
  public Kept upload(Data data) {
    return upload(data, Duration.ofHours(1));
  }

  public Kept upload(Data data, Duration whileUnused) {
    if (data instanceof Kept kept) {
      return kept;
    }
    Form form = new Form();
    form.add("file", data);
    String path = "/v1/arrays?ttl=" + whileUnused.toMillis() / 1000.0;
    return new Kept(
        transport, new Fields(transport.send("POST", path, form.body()).json()).text("id"));
  }

  /** One that was submitted before, perhaps by another process. */
  public Job<Result> job(String id) {
    return new Job<>(transport, id, answer -> Result.of(transport, answer));
  }

  /** The latest hundred, each with its id, operation and state. */
  public List<Fields> jobs() {
    return list("/v1/jobs", "jobs");
  }

  /** Each with its id, kind and name. */
  public List<Fields> devices() {
    return list("/v1/devices", "devices");
  }

  /** Ends the calls that are waiting, and the child process. */
  @Override
  public void close() {
    transport.close();
  }

  private List<Fields> list(String path, String name) {
    return new Fields(transport.send("GET", path, null).json()).records(name);
  }
}
