package inspan.storm;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.storm.spout.ShellSpout;
import org.apache.storm.topology.IRichSpout;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.tuple.Fields;

/** Runs {@code inspan spout}, which must be installed on every node. */
public final class InspanSpout extends ShellSpout implements IRichSpout {
  private static final long serialVersionUID = 1;
  private static final String VARIABLE = "INSPAN_SOURCE_";

  /**
   * The command begins with the program and the word spout. Storm shows commands in its UI and its
   * logs, so a URL that may hold a password or a key travels in the environment instead.
   */
  public InspanSpout(List<String> command) {
    super(
        IntStream.range(0, command.size())
            .mapToObj(at -> isSecret(command.get(at)) ? "env:" + VARIABLE + at : command.get(at))
            .toArray(String[]::new));
    Map<String, String> secrets = new HashMap<>();
    for (int at = 0; at < command.size(); at++) {
      if (isSecret(command.get(at))) {
        secrets.put(VARIABLE + at, command.get(at));
      }
    }
    setEnv(secrets);
    changeChildCWD(false);
  }

  private static boolean isSecret(String word) {
    return word.matches("(?s)[A-Za-z0-9+]+://.*[@?].*");
  }

  @Override
  public void declareOutputFields(OutputFieldsDeclarer declarer) {
    declarer.declare(new Fields("image", "video", "frame"));
  }

  @Override
  public Map<String, Object> getComponentConfiguration() {
    return Map.of();
  }
}
