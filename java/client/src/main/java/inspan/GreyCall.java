// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.nio.file.Path;

/** Turn an image into 8-bit grey. */
public final class GreyCall extends Call<GreyCall, GreyCall.Outputs> {
  GreyCall(Transport transport) {
    super(transport, "grey", Outputs::new);
  }

  /** The same image. */
  public GreyCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public GreyCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** What grey gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** The grey image. */
    public NdArray image() {
      return array("image");
    }

    /** The same image. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }
  }
}
