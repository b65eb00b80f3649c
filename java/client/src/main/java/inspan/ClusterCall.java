// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import com.google.gson.JsonObject;
import java.nio.file.Path;
import java.util.List;

/** Group a trajectory's frames, or an index's chains, by shape. */
public final class ClusterCall extends Call<ClusterCall, ClusterCall.Outputs> {
  ClusterCall(Transport transport) {
    super(transport, "cluster", Outputs::new);
  }

  /** Frames: the largest RMSD from a representative, in angstroms; 2 unless given. */
  public ClusterCall cutoff(double value) {
    return set("cutoff", value);
  }

  /** Frames: the atoms that are compared. */
  public ClusterCall select(String value) {
    return set("select", value);
  }

  /** A PDB, mmCIF, GRO, PSF or prmtop file that names a trajectory's atoms. */
  public ClusterCall topology(Data value) {
    return set("topology", value);
  }

  /** The topology's atoms that the trajectory has, if its count does not tell them. */
  public ClusterCall subset(String value) {
    return set("subset", value);
  }

  /** The inputs are the parts of one run, in order. */
  public ClusterCall join(boolean value) {
    return set("join", value);
  }

  /** The first frame to use, from 0; -1 is the last. */
  public ClusterCall start(long value) {
    return set("start", value);
  }

  /** Stop before this frame. */
  public ClusterCall stop(long value) {
    return set("stop", value);
  }

  /** Use one frame in so many. */
  public ClusterCall stride(long value) {
    return set("stride", value);
  }

  /** Index: the least TM-score with a representative, by both lengths; 0.5 unless given. */
  public ClusterCall minTm(double value) {
    return set("min_tm", value);
  }

  /** Each cluster's central frame with all its atoms, laid on the first. */
  public ClusterCall representatives(boolean value) {
    return set("representatives", value);
  }

  /** The same, written to a file. */
  public ClusterCall representatives(Path path) {
    return writeTo("representatives", path, false);
  }

  /** The clusters over time, or their sizes. */
  public ClusterCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public ClusterCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the other. */
  public ClusterCall pictureSize(int... value) {
    return set("picture_size", value);
  }

  /** What cluster gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** Each frame or chain, in the order of the input. */
    public List<ClusterMember> members() {
      return records("members", ClusterMember::new);
    }

    /** The largest first. */
    public List<Cluster> clusters() {
      return records("clusters", Cluster::new);
    }

    /** How many of a frame were compared. It may be absent. */
    public long atoms() {
      return integer("atoms");
    }

    /** False if a trajectory is cut short. */
    public boolean complete() {
      return flag("complete");
    }

    /** Each cluster's central frame with all its atoms, laid on the first. It may be absent. */
    public NdArray representatives() {
      return array("representatives");
    }

    /** The clusters over time, or their sizes. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }
  }

  /** One of the members. */
  public static final class ClusterMember extends Fields {
    private ClusterMember(JsonObject given) {
      super(given);
    }

    /** A frame's number, from 0. It may be absent. */
    public long frame() {
      return integer("frame");
    }

    /** Its time, if the file has that. It may be absent. */
    public double timePs() {
      return real("time_ps");
    }

    /** A chain's name in the index. It may be absent. */
    public String name() {
      return text("name");
    }

    /** Its letter. It may be absent. */
    public String chain() {
      return text("chain");
    }

    /** From 0, the largest first. */
    public long cluster() {
      return integer("cluster");
    }

    /** The cluster's central frame, or the place of its longest chain among the members. */
    public long representative() {
      return integer("representative");
    }

    /** Of a frame from its representative. It may be absent. */
    public double rmsd() {
      return real("rmsd");
    }

    /** For a chain. It may be absent. */
    public String representativeName() {
      return text("representative_name");
    }

    /** Its letter. It may be absent. */
    public String representativeChain() {
      return text("representative_chain");
    }

    /** Their TM-score by the member's length. It may be absent. */
    public double tmMember() {
      return real("tm_member");
    }

    /** And by the representative's. It may be absent. */
    public double tmRepresentative() {
      return real("tm_representative");
    }
  }

  /** One of the clusters. */
  public static final class Cluster extends Fields {
    private Cluster(JsonObject given) {
      super(given);
    }

    /** From 0, the largest first. */
    public long cluster() {
      return integer("cluster");
    }

    /** Its members. */
    public long size() {
      return integer("size");
    }

    /** The cluster's central frame, or the place of its longest chain among the members. */
    public long representative() {
      return integer("representative");
    }

    /** Of that frame. It may be absent. */
    public double timePs() {
      return real("time_ps");
    }

    /** Of that chain. It may be absent. */
    public String name() {
      return text("name");
    }

    /** Its letter. It may be absent. */
    public String chain() {
      return text("chain");
    }
  }
}
