// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.nio.file.Path;

/** Take a background from an image. */
public final class SubtractCall extends Call<SubtractCall, SubtractCall.Outputs> {
  SubtractCall(Transport transport) {
    super(transport, "subtract", Outputs::new);
  }

  /** The same image. */
  public SubtractCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public SubtractCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** Count what is darker than the background too; otherwise that is 0. */
  public SubtractCall absolute(boolean value) {
    return set("absolute", value);
  }

  /** What subtract gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** The difference; in colour if both are. */
    public NdArray image() {
      return array("image");
    }

    /** The same image. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }
  }
}
