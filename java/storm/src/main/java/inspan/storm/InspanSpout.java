package inspan.storm;

import java.util.List;
import java.util.Map;
import org.apache.storm.spout.ShellSpout;
import org.apache.storm.topology.IRichSpout;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.tuple.Fields;

/** Runs {@code inspan spout}, which must be installed on every node. */
public final class InspanSpout extends ShellSpout implements IRichSpout {
  private static final long serialVersionUID = 1;

  /** The command begins with the program and the word spout. */
  public InspanSpout(List<String> command) {
    super(command.toArray(String[]::new));
    changeChildCWD(false);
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
