// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.nio.file.Path;

/** Align two protein chains by their shapes. */
public final class AlignCall extends Call<AlignCall, AlignCall.Outputs> {
  AlignCall(Transport transport) {
    super(transport, "align", Outputs::new);
  }

  /** The first protein chain unless given. */
  public AlignCall queryChain(String value) {
    return set("query_chain", value);
  }

  /** The same for the target. */
  public AlignCall targetChain(String value) {
    return set("target_chain", value);
  }

  /** Counted from 1. */
  public AlignCall queryModel(long value) {
    return set("query_model", value);
  }

  /** The same for the target. */
  public AlignCall targetModel(long value) {
    return set("target_model", value);
  }

  /** The query's whole model, so moved. */
  public AlignCall superposed(boolean value) {
    return set("superposed", value);
  }

  /** The same, written to a file. */
  public AlignCall superposed(Path path) {
    return writeTo("superposed", path, false);
  }

  /** The two chains, superposed. */
  public AlignCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public AlignCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the other. */
  public AlignCall pictureSize(int... value) {
    return set("picture_size", value);
  }

  /** What align gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** The paired residues, counted from 0 along each chain. Columns: query, target. */
    public NdArray alignment() {
      return table("alignment", true, 2);
    }

    /** Of each pair when superposed, in angstroms. Columns: distance. */
    public NdArray distances() {
      return table("distances", false, 1);
    }

    /** The TM-score by the query's length. */
    public double tmQuery() {
      return real("tm_query");
    }

    /** The TM-score by the target's length. */
    public double tmTarget() {
      return real("tm_target");
    }

    /** The least RMSD of the pairs. */
    public double rmsd() {
      return real("rmsd");
    }

    /** How many pairs there are. */
    public long aligned() {
      return integer("aligned");
    }

    /** The share of them with the same amino acid. */
    public double identity() {
      return real("identity");
    }

    /** The chain that was used. */
    public String queryChain() {
      return text("query_chain");
    }

    /** Its residues that have a C-alpha. */
    public long queryLength() {
      return integer("query_length");
    }

    /** The same for the target. */
    public String targetChain() {
      return text("target_chain");
    }

    /** The same for the target. */
    public long targetLength() {
      return integer("target_length");
    }

    /** The query's sequence, with hyphens for gaps. */
    public String queryRow() {
      return text("query_row");
    }

    /** The target's, in step with it. */
    public String targetRow() {
      return text("target_row");
    }

    /** R of R p + t, which lays the query on the target. */
    public NdArray rotation() {
      return array("rotation");
    }

    /** The t of that. */
    public NdArray translation() {
      return array("translation");
    }

    /** The query's whole model, so moved. It may be absent. */
    public NdArray superposed() {
      return array("superposed");
    }

    /** The two chains, superposed. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }
  }
}
