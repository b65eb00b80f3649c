// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.nio.file.Path;

/** Turn, scale or straighten an image. */
public final class WarpCall extends Call<WarpCall, WarpCall.Outputs> {
  WarpCall(Transport transport) {
    super(transport, "warp", Outputs::new);
  }

  /** The same image. */
  public WarpCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public WarpCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** The rows of a 2 x 3 or 3 x 3 matrix, from the image to the result. */
  public WarpCall matrix(double... value) {
    return set("matrix", value);
  }

  /**
   * Instead, x and y of four points that become the result's corners, clockwise from the top left.
   */
  public WarpCall corners(double... value) {
    return set("corners", value);
  }

  /** Of the result; automatic means the image's, or the distances between the corners. */
  public WarpCall size(int... value) {
    return set("size", value);
  }

  /** The level beyond the image. */
  public WarpCall fill(long value) {
    return set("fill", value);
  }

  /** Instead, repeat its border. */
  public WarpCall extend(boolean value) {
    return set("extend", value);
  }

  /** What warp gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** The warped image. */
    public NdArray image() {
      return array("image");
    }

    /** The same image. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }
  }
}
