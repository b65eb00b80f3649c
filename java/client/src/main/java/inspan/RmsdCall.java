// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import com.google.gson.JsonObject;
import java.nio.file.Path;
import java.util.List;

/** Superpose structures, and measure how they differ. */
public final class RmsdCall extends Call<RmsdCall, RmsdCall.Outputs> {
  RmsdCall(Transport transport) {
    super(transport, "rmsd", Outputs::new);
  }

  /** The atoms that are superposed, such as 'backbone and chain A'. */
  public RmsdCall select(String value) {
    return set("select", value);
  }

  /** The atoms that are then measured, if others. */
  public RmsdCall measure(String value) {
    return set("measure", value);
  }

  /** A PDB, mmCIF, GRO, PSF or prmtop file that names a trajectory's atoms. */
  public RmsdCall topology(Data value) {
    return set("topology", value);
  }

  /** The frame of the first structure that the others are laid on, from 0. */
  public RmsdCall reference(long value) {
    return set("reference", value);
  }

  /** Every frame against every frame. */
  public RmsdCall allPairs(boolean value) {
    return set("all_pairs", value);
  }

  /** Each frame of the first structure against the same of the second. */
  public RmsdCall paired(boolean value) {
    return set("paired", value);
  }

  /** Rows of two frame numbers, from 0. */
  public RmsdCall pairs(Data value) {
    return set("pairs", value);
  }

  /** Keep only the pairs within so many angstroms; of all pairs, unless others are named. */
  public RmsdCall cutoff(double value) {
    return set("cutoff", value);
  }

  /** Pair atoms by their chains, residues and names, or as they come. */
  public RmsdCall match(String value) {
    return set("match", value);
  }

  /** For each value, R of R p + t, which moves the frame. */
  public RmsdCall rotations(boolean value) {
    return set("rotations", value);
  }

  /** The same, written to a file. */
  public RmsdCall rotations(Path path) {
    return writeTo("rotations", path, false);
  }

  /** For each value, t. */
  public RmsdCall translations(boolean value) {
    return set("translations", value);
  }

  /** The same, written to a file. */
  public RmsdCall translations(Path path) {
    return writeTo("translations", path, false);
  }

  /** How far each measured atom strays from its mean place. */
  public RmsdCall rmsf(boolean value) {
    return set("rmsf", value);
  }

  /** The same, written to a file. */
  public RmsdCall rmsf(Path path) {
    return writeTo("rmsf", path, false);
  }

  /** The moved frames, with all their atoms. */
  public RmsdCall superposed(boolean value) {
    return set("superposed", value);
  }

  /** The same, written to a file. */
  public RmsdCall superposed(Path path) {
    return writeTo("superposed", path, false);
  }

  /** A plot, or a matrix's heat map. */
  public RmsdCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public RmsdCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** The topology's atoms that the trajectory has, if its count does not tell them. */
  public RmsdCall subset(String value) {
    return set("subset", value);
  }

  /** The inputs are the parts of one run, in order. */
  public RmsdCall join(boolean value) {
    return set("join", value);
  }

  /** The first frame to use, from 0; -1 is the last. */
  public RmsdCall start(long value) {
    return set("start", value);
  }

  /** Stop before this frame. */
  public RmsdCall stop(long value) {
    return set("stop", value);
  }

  /** Use one frame in so many. */
  public RmsdCall stride(long value) {
    return set("stride", value);
  }

  /** In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the other. */
  public RmsdCall pictureSize(int... value) {
    return set("picture_size", value);
  }

  /** What rmsd gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** In angstroms: one value, one for each frame or pair, or a matrix. */
    public NdArray rmsd() {
      return array("rmsd");
    }

    /**
     * With a cutoff or pairs: the frames of each value. Columns: first, second. It may be absent.
     */
    public NdArray indices() {
      return table("indices", true, 2);
    }

    /** How many were superposed. */
    public long atoms() {
      return integer("atoms");
    }

    /** How many were measured, if others. It may be absent. */
    public long measuredAtoms() {
      return integer("measured_atoms");
    }

    /** Of the structure that moves. */
    public long frames() {
      return integer("frames");
    }

    /** False if a trajectory is cut short. */
    public boolean complete() {
      return flag("complete");
    }

    /** For each value, R of R p + t, which moves the frame. It may be absent. */
    public NdArray rotations() {
      return array("rotations");
    }

    /** For each value, t. It may be absent. */
    public NdArray translations() {
      return array("translations");
    }

    /** How far each measured atom strays from its mean place. It may be absent. */
    public NdArray rmsf() {
      return array("rmsf");
    }

    /** The moved frames, with all their atoms. It may be absent. */
    public NdArray superposed() {
      return array("superposed");
    }

    /** A plot, or a matrix's heat map. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }

    /** Of a series: the frame of each value. Columns: frame. It may be absent. */
    public NdArray frameNumbers() {
      return table("frame_numbers", true, 1);
    }

    /** Its time in picoseconds, if the file has that. Columns: time_ps. It may be absent. */
    public NdArray times() {
      return table("times", false, 1);
    }

    /** The same for indices. Columns: first_time_ps, second_time_ps. It may be absent. */
    public NdArray pairTimes() {
      return table("pair_times", false, 2);
    }

    /** With rmsf: the atom of each of its values. It may be absent. */
    public List<MeasuredAtom> rmsfAtoms() {
      return records("rmsf_atoms", MeasuredAtom::new);
    }
  }

  /** One of the rmsf_atoms. */
  public static final class MeasuredAtom extends Fields {
    private MeasuredAtom(JsonObject given) {
      super(given);
    }

    /** Its place in a frame, from 0. */
    public long index() {
      return integer("index");
    }

    /** Its chain. */
    public String chain() {
      return text("chain");
    }

    /** Its segment. */
    public String segment() {
      return text("segment");
    }

    /** Such as MET. */
    public String residueName() {
      return text("residue_name");
    }

    /** As the file has it. */
    public long residueNumber() {
      return integer("residue_number");
    }

    /** The residue's insertion code. */
    public String insertion() {
      return text("insertion");
    }

    /** Such as CA; empty if the atoms have none. */
    public String name() {
      return text("name");
    }
  }
}
