package inspan;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * An operation with its arguments, which {@link #call} or {@link #submit} sends. It may be sent
 * many times, and is for one thread at a time.
 *
 * @param <C> the class itself, which each setter returns
 * @param <R> the result
 */
public abstract class Call<C extends Call<C, R>, R extends Result> {
  private final Transport transport;
  private final String operation;
  private final Function<Result, R> typed;
  private final Map<String, String> fields = new LinkedHashMap<>();
  private final Map<String, List<Data>> data = new LinkedHashMap<>();
  private final Map<String, Target> targets = new LinkedHashMap<>();

  /** Where an output goes. One that is updated is sent first, under that parameter. */
  private record Target(Path path, boolean isFolder, String updatedAs) {}

  Call(Transport transport, String operation, Function<Result, R> typed) {
    this.transport = transport;
    this.operation = operation;
    this.typed = typed;
  }

  /** An input or parameter by its name: Data, or what the command line would take as text. */
  public final C set(String name, Object value) {
    fields.remove(name);
    data.remove(name);
    targets.remove(name);
    if (value instanceof Data one) {
      data.put(name, List.of(one));
    } else if (value instanceof Path path) {
      data.put(name, List.of(Data.file(path)));
    } else if (value != null) {
      fields.put(name, textOf(value));
    }
    @SuppressWarnings("unchecked")
    C self = (C) this;
    return self;
  }

  /** Ids such as cpu and cuda:0; by default, those that serve best. */
  public final C devices(String... ids) {
    return set("devices", String.join(",", ids));
  }

  /** Per cent for each device; by default, balanced while it runs. */
  public final C split(double... shares) {
    return set("split", shares);
  }

  /** How devices are shared, such as tokens:2. */
  public final C policy(String policy) {
    return set("policy", policy);
  }

  /** From 1, which is the top. */
  public final C priority(int rank) {
    return set("priority", rank);
  }

  public final C threads(int count) {
    return set("threads", count);
  }

  /** The work fails with deadline_exceeded when so much time has passed. */
  public final C deadline(Duration time) {
    return set("deadline", time.toMillis() / 1000.0);
  }

  /** Leaves the result's arrays on the server; see {@link Result#kept}. */
  public final C keep() {
    return set("keep", true);
  }

  /** Runs it and waits. Interrupting the thread cancels it. */
  public final R call() {
    return finisher().apply(send("/v1/ops/"));
  }

  /** Queues it as a job. */
  public final Job<R> submit() {
    return submit(UUID.randomUUID().toString());
  }

  /** The same key with the same arguments gives the same job, while the server keeps that. */
  public final Job<R> submit(String idempotencyKey) {
    Fields job = new Fields(send("/v1/jobs/", "Idempotency-Key", idempotencyKey).json());
    return new Job<>(transport, job.text("id"), finisher());
  }

  final C writeTo(String output, Path path, boolean isFolder) {
    String name = String.valueOf(path.getFileName());
    String extension = name.contains(".") ? name.substring(name.lastIndexOf('.')) : ".";
    C self = set(output, isFolder ? ".png" : extension);
    targets.put(output, new Target(path, isFolder, null));
    return self;
  }

  final C update(String parameter, String output, Path path) {
    C self = set(parameter, null);
    targets.put(output, new Target(path, false, parameter));
    return self;
  }

  final void setAll(String name, Data[] given, boolean takesFolders) {
    List<Data> all = new ArrayList<>();
    for (Data one : given) {
      if (takesFolders && one instanceof FileData file && Files.isDirectory(file.path())) {
        all.addAll(LocalFiles.membersOf(file.path()));
      } else {
        all.add(one);
      }
    }
    data.put(name, all);
  }

  private Transport.Answer send(String route, String... headers) {
    Form form = new Form();
    form.addField("format", "multipart");
    fields.forEach(form::addField);
    for (Target target : targets.values()) {
      LocalFiles.requireWritable(target.path(), target.isFolder());
      if (target.updatedAs() != null) {
        form.add(
            target.updatedAs(),
            Files.exists(target.path())
                ? Data.file(target.path())
                : Data.bytes(target.path().toString(), new byte[0]));
      }
    }
    data.forEach(
        (name, all) ->
            all.stream().filter(one -> !isWritten(name, one)).forEach(one -> form.add(name, one)));
    if (isOfTerrain()) {
      data.forEach((name, all) -> addSidecars(form, name, all));
    }
    return transport.send("POST", route + Transport.escape(operation), form.body(), headers);
  }

  private boolean isOfTerrain() {
    return operation.matches("(trend|surface)(@.*)?");
  }

  private static void addSidecars(Form form, String name, List<Data> given) {
    if (!name.equals("model") && given.size() == 1 && given.get(0) instanceof FileData file) {
      Sidecars.of(file.path()).forEach((ending, path) -> form.add(name + ending, Data.file(path)));
    }
  }

  /** An index may lie in the folder that it indexes; any other output must not replace an input. */
  private boolean isWritten(String name, Data input) {
    for (Target target : targets.values()) {
      if (input instanceof FileData file
          && file.path()
              .toAbsolutePath()
              .normalize()
              .equals(target.path().toAbsolutePath().normalize())) {
        if (target.updatedAs() == null) {
          throw new InspanException(
              "invalid_argument", "an output would replace " + name + ", '" + file.path() + "'");
        }
        return true;
      }
    }
    return false;
  }

  private Function<Transport.Answer, R> finisher() {
    Map<String, Target> asked = Map.copyOf(targets);
    return answer -> {
      Result result = Result.of(transport, answer);
      asked.forEach((output, target) -> write(result.partsOf(output), target));
      return typed.apply(result);
    };
  }

  private void write(List<Form.Part> files, Target target) {
    if (target.isFolder()) {
      LocalFiles.makeFolder(target.path());
    }
    if (isOfTerrain()) {
      Sidecars.drop(target.path());
    }
    for (Form.Part file : files) {
      boolean isSidecar = String.valueOf(file.fileName()).endsWith(Sidecars.AUXILIARY);
      Path path = isSidecar ? Path.of(target.path() + Sidecars.AUXILIARY) : target.path();
      LocalFiles.write(
          target.isFolder() ? path.resolve(Path.of(file.fileName()).getFileName()) : path,
          file.content());
    }
  }

  private static String textOf(Object value) {
    if (value instanceof int[] numbers) {
      return Arrays.stream(numbers).mapToObj(String::valueOf).collect(Collectors.joining(","));
    }
    if (value instanceof double[] numbers) {
      return Arrays.stream(numbers).mapToObj(String::valueOf).collect(Collectors.joining(","));
    }
    return value.toString();
  }

  /** A user's kernel, or any operation by its name. */
  public static final class Named extends Call<Named, Result> {
    Named(Transport transport, String name) {
      super(transport, name, Function.identity());
    }
  }
}
