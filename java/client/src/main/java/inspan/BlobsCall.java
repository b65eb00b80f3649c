// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.nio.file.Path;

/** Label the connected parts of a mask. */
public final class BlobsCall extends Call<BlobsCall, BlobsCall.Outputs> {
  BlobsCall(Transport transport) {
    super(transport, "blobs", Outputs::new);
  }

  /** Pixels that touch at a corner are connected. */
  public BlobsCall diagonal(boolean value) {
    return set("diagonal", value);
  }

  /** Blobs of fewer pixels are left out. */
  public BlobsCall minArea(long value) {
    return set("min_area", value);
  }

  /** For each pixel, 1 for the first blob, 2 for the second..., or 0. */
  public BlobsCall labels(boolean value) {
    return set("labels", value);
  }

  /** The same, written to a file. */
  public BlobsCall labels(Path path) {
    return writeTo("labels", path, false);
  }

  /** Each blob in a colour. */
  public BlobsCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public BlobsCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the other. */
  public BlobsCall pictureSize(int... value) {
    return set("picture_size", value);
  }

  /** What blobs gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** Largest blob first. Columns: x, y, width, height. */
    public NdArray boxes() {
      return table("boxes", true, 4);
    }

    /** In pixels. Columns: area. */
    public NdArray areas() {
      return table("areas", true, 1);
    }

    /** The mean of each blob's pixels. Columns: centre_x, centre_y. */
    public NdArray centres() {
      return table("centres", false, 2);
    }

    /** For each pixel, 1 for the first blob, 2 for the second..., or 0. It may be absent. */
    public NdArray labels() {
      return array("labels");
    }

    /** Each blob in a colour. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }
  }
}
