// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.nio.file.Path;

/** Part an image into black and white. */
public final class ThresholdCall extends Call<ThresholdCall, ThresholdCall.Outputs> {
  ThresholdCall(Transport transport) {
    super(transport, "threshold", Outputs::new);
  }

  /** The same image. */
  public ThresholdCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public ThresholdCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** Automatic means Otsu's level, or -8 with local. */
  public ThresholdCall level(long value) {
    return set("level", value);
  }

  /** For uneven light: count the level from the image blurred with this sigma. */
  public ThresholdCall local(double value) {
    return set("local", value);
  }

  /** Swap black and white. */
  public ThresholdCall invert(boolean value) {
    return set("invert", value);
  }

  /** What threshold gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** 255 where the grey is above the level, else 0. */
    public NdArray image() {
      return array("image");
    }

    /** The same image. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }

    /** The level that was used. */
    public long level() {
      return integer("level");
    }
  }
}
