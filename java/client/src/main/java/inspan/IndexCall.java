// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import com.google.gson.JsonObject;
import java.nio.file.Path;
import java.util.List;

/** Index protein chains for search. */
public final class IndexCall extends Call<IndexCall, IndexCall.Outputs> {
  IndexCall(Transport transport) {
    super(transport, "index", Outputs::new);
  }

  /** The index file; one that exists is added to. */
  public IndexCall out(Path path) {
    return update("out", "index", path);
  }

  /** Make that index anew instead. */
  public IndexCall replace(boolean value) {
    return set("replace", value);
  }

  /** Leave out the residues of predicted models that have a lower pLDDT, such as 70. */
  public IndexCall minPlddt(double value) {
    return set("min_plddt", value);
  }

  /** What index gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** The files that gave no chain. */
    public List<SkippedFile> skipped() {
      return records("skipped", SkippedFile::new);
    }

    /** The chains that the index now has. */
    public long entries() {
      return integer("entries");
    }

    /** Those of them that are new. */
    public long added() {
      return integer("added");
    }

    /** Without out: the index itself. It may be absent. */
    public byte[] index() {
      return bytes("index");
    }

    /** The chains taken out, as their files have changed or moved. */
    public long removed() {
      return integer("removed");
    }
  }

  /** One of the skipped. */
  public static final class SkippedFile extends Fields {
    private SkippedFile(JsonObject given) {
      super(given);
    }

    /** Its path. */
    public String file() {
      return text("file");
    }

    /** Why. */
    public String reason() {
      return text("reason");
    }
  }
}
