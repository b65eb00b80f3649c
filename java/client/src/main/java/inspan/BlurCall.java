// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.nio.file.Path;

/** Smooth an image with a Gaussian. */
public final class BlurCall extends Call<BlurCall, BlurCall.Outputs> {
  BlurCall(Transport transport) {
    super(transport, "blur", Outputs::new);
  }

  /** The same image. */
  public BlurCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public BlurCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** In pixels. */
  public BlurCall sigma(double value) {
    return set("sigma", value);
  }

  /** What blur gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** The blurred image. */
    public NdArray image() {
      return array("image");
    }

    /** The same image. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }
  }
}
