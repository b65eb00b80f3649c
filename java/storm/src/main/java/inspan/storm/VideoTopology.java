package inspan.storm;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.StormSubmitter;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.thrift.TException;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.tuple.Fields;

/** A spout, searching bolts and reducers, for detect or plates. docs/storm.md has its flags. */
public final class VideoTopology {
  private static final Map<String, String> DEFAULTS =
      Map.ofEntries(
          Map.entry("name", "inspan"),
          Map.entry("program", "inspan"),
          Map.entry("operation", "detect"),
          Map.entry("out", ""),
          Map.entry("spool", ""),
          Map.entry("nodes", "1"),
          Map.entry("bolts", ""),
          Map.entry("threads", "4"),
          Map.entry("spouts", "1"),
          Map.entry("reducers", "1"),
          Map.entry("pending", ""),
          Map.entry("timeout", "30"));

  private final Map<String, String> settings = new HashMap<>(DEFAULTS);
  private final List<String> sources = new ArrayList<>();
  private final List<String> parameters = new ArrayList<>();

  /**
   * Reads {@code SOURCE... --out DIR [--FLAG VALUE]... [-- PARAMETER...]}.
   *
   * @throws IllegalArgumentException with the cause
   */
  public VideoTopology(String... words) {
    for (int at = 0; at < words.length; at++) {
      String word = words[at];
      if (word.equals("--")) {
        parameters.addAll(List.of(words).subList(at + 1, words.length));
        break;
      }
      if (!word.startsWith("--")) {
        sources.add(word);
      } else if (!DEFAULTS.containsKey(word.substring(2))) {
        throw new IllegalArgumentException(
            "there is no flag " + word + "; the operation's parameters go after --");
      } else if (++at == words.length) {
        throw new IllegalArgumentException(word + " needs a value");
      } else {
        settings.put(word.substring(2), words[at]);
      }
    }
    if (sources.isEmpty() || !settings.get("out").startsWith("/")) {
      throw new IllegalArgumentException("give the sources, and --out with an absolute path");
    }
    for (String source : sources) {
      if (!source.startsWith("/") && !source.contains("://")) {
        throw new IllegalArgumentException("'" + source + "' must be an absolute path or a URL");
      }
    }
    if (!settings.get("operation").matches("detect|plates")) {
      throw new IllegalArgumentException("--operation must be detect or plates");
    }
    if (!settings.get("spool").matches("|/.*")) {
      throw new IllegalArgumentException("--spool must be an absolute path");
    }
  }

  public static void main(String[] words) throws TException {
    try {
      VideoTopology video = new VideoTopology(words);
      StormSubmitter.submitTopology(video.settings.get("name"), video.config(), video.topology());
    } catch (IllegalArgumentException fault) {
      System.err.println("inspan: " + fault.getMessage());
      System.exit(2);
    }
  }

  public StormTopology topology() {
    final TopologyBuilder builder = new TopologyBuilder();
    List<String> spout =
        command("spout", "--out", settings.get("out"), "--pending", "" + pending());
    if (!settings.get("spool").isEmpty()) {
      spout.addAll(List.of("--spool", settings.get("spool")));
    }
    spout.add("--");
    spout.addAll(sources);
    builder.setSpout("frames", new InspanSpout(spout), number("spouts"));

    String last = "frames";
    boolean isPlates = settings.get("operation").equals("plates");
    for (String stage : isPlates ? List.of("find", "read") : List.of("search")) {
      List<String> bolt = command("bolt", "--stage", stage, "--threads", "" + number("threads"));
      builder.setBolt(stage, new InspanBolt(bolt), bolts()).shuffleGrouping(last);
      last = stage;
    }
    List<String> reducer = command("bolt", "--stage", "tracks", "--out", settings.get("out"));
    builder
        .setBolt("tracks", new InspanBolt(reducer), number("reducers"))
        .fieldsGrouping(last, new Fields("video"));
    return builder.createTopology();
  }

  public Config config() {
    Config config = new Config();
    config.setNumWorkers(number("nodes"));
    config.setMessageTimeoutSecs(number("timeout"));
    config.setMaxSpoutPending(pending());
    // It would keep frames on the spout's own node, as it cannot see what a child process holds.
    config.put(Config.TOPOLOGY_DISABLE_LOADAWARE_MESSAGING, true);
    // Storm's idle threads spin by default, on the cores that the search needs.
    for (String waiter : List.of("spout", "bolt", "backpressure")) {
      config.put("topology." + waiter + ".wait.progressive.level2.count", 0);
      config.put("topology." + waiter + ".wait.progressive.level3.sleep.millis", 10);
    }
    return config;
  }

  private List<String> command(String name, String... flags) {
    List<String> words =
        new ArrayList<>(
            List.of(settings.get("program"), name, "--operation", settings.get("operation")));
    words.addAll(parameters);
    words.addAll(List.of(flags));
    return words;
  }

  private int bolts() {
    return number(settings.get("bolts").isEmpty() ? "nodes" : "bolts");
  }

  /** Enough that no thread waits while its last frame is on the way to the reducer. */
  private int pending() {
    if (!settings.get("pending").isEmpty()) {
      return number("pending");
    }
    return (int) Math.min(50_000, 16 + 8L * bolts() * number("threads") / number("spouts"));
  }

  private int number(String name) {
    if (!settings.get(name).matches("[1-9][0-9]{0,4}")) {
      throw new IllegalArgumentException("--" + name + " must be a whole number from 1 to 99999");
    }
    return Integer.parseInt(settings.get(name));
  }
}
