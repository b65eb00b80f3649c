// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.nio.file.Path;

/** Join overlapping images into one. */
public final class StitchCall extends Call<StitchCall, StitchCall.Outputs> {
  StitchCall(Transport transport) {
    super(transport, "stitch", Outputs::new);
  }

  /** The least overlap, as a share of the smaller image. */
  public StitchCall minOverlap(double value) {
    return set("min_overlap", value);
  }

  /** Images that match less well are refused. */
  public StitchCall minConfidence(double value) {
    return set("min_confidence", value);
  }

  /** Pixels by which detail may be doubled; automatic means a thousandth of the overlap, or 2. */
  public StitchCall maxDrift(double value) {
    return set("max_drift", value);
  }

  /** Allow for different exposures; otherwise the grey levels count as they are. */
  public StitchCall exposure(boolean value) {
    return set("exposure", value);
  }

  /** Try every shift at full size, which is very slow. */
  public StitchCall exhaustive(boolean value) {
    return set("exhaustive", value);
  }

  /** The images, blended into one. */
  public StitchCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public StitchCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** What stitch gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** Each image's top left corner, in the first one's coordinates. Columns: x, y. */
    public NdArray positions() {
      return table("positions", true, 2);
    }

    /** Of each image's join with the one before; 1 for the first. Columns: confidence. */
    public NdArray confidences() {
      return table("confidences", false, 1);
    }

    /** x and y of the second image's top left corner. */
    public NdArray shift() {
      return array("shift");
    }

    /** Of the weakest join: near 1 for the same view, near 0 for unrelated ones. */
    public double confidence() {
      return real("confidence");
    }

    /** The images, blended into one. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }
  }
}
