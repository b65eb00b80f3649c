// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.nio.file.Path;

/** Trace an image's edges, by Canny's method. */
public final class EdgesCall extends Call<EdgesCall, EdgesCall.Outputs> {
  EdgesCall(Transport transport) {
    super(transport, "edges", Outputs::new);
  }

  /** The same image. */
  public EdgesCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public EdgesCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** Gradient above which an edge continues. */
  public EdgesCall low(long value) {
    return set("low", value);
  }

  /** Gradient above which an edge starts. */
  public EdgesCall high(long value) {
    return set("high", value);
  }

  /** What edges gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** 255 on the edges, else 0. */
    public NdArray image() {
      return array("image");
    }

    /** The same image. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }
  }
}
