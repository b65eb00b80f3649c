// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.nio.file.Path;

/** Find the straight lines in an image. */
public final class HoughCall extends Call<HoughCall, HoughCall.Outputs> {
  HoughCall(Transport transport) {
    super(transport, "hough", Outputs::new);
  }

  /** Steps of angle in 180 degrees. */
  public HoughCall angles(long value) {
    return set("angles", value);
  }

  /** Step of distance, in pixels. */
  public HoughCall rho(double value) {
    return set("rho", value);
  }

  /** A line needs more votes than this. */
  public HoughCall threshold(long value) {
    return set("threshold", value);
  }

  /** Keep only the strongest of lines that nearly coincide. */
  public HoughCall merge(boolean value) {
    return set("merge", value);
  }

  /**
   * 'none' lets every pixel that is not zero vote; 'auto' runs Canny unless the image has two
   * levels.
   */
  public HoughCall edges(String value) {
    return set("edges", value);
  }

  /** First theta, in degrees; 0 is a vertical line, 90 a horizontal one. */
  public HoughCall minAngle(double value) {
    return set("min_angle", value);
  }

  /** Last theta, in degrees; at most 180 above the first. */
  public HoughCall maxAngle(double value) {
    return set("max_angle", value);
  }

  /** Keep at most this many lines. */
  public HoughCall maxLines(long value) {
    return set("max_lines", value);
  }

  /** Lines further apart than this many pixels are not merged. */
  public HoughCall mergeDistance(double value) {
    return set("merge_distance", value);
  }

  /** Lines that differ by more degrees than this are not merged. */
  public HoughCall mergeAngle(double value) {
    return set("merge_angle", value);
  }

  /** Give the middle of each bin; without it, OpenCV 4.6's rho, which may be half a step low. */
  public HoughCall centreRho(boolean value) {
    return set("centre_rho", value);
  }

  /** Gradient above which an edge continues. */
  public HoughCall cannyLow(long value) {
    return set("canny_low", value);
  }

  /** Gradient above which an edge starts. */
  public HoughCall cannyHigh(long value) {
    return set("canny_high", value);
  }

  /** The lines drawn on the image. */
  public HoughCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public HoughCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** The votes: a row for each angle, a column for each distance. */
  public HoughCall accumulator(boolean value) {
    return set("accumulator", value);
  }

  /** The same, written to a file. */
  public HoughCall accumulator(Path path) {
    return writeTo("accumulator", path, false);
  }

  /** The votes as a grey image, the most in white. */
  public HoughCall accumulatorImage(boolean value) {
    return set("accumulator_image", value);
  }

  /** The same, written to a file. */
  public HoughCall accumulatorImage(Path path) {
    return writeTo("accumulator_image", path, false);
  }

  /** The pixels that voted. */
  public HoughCall edgeMap(boolean value) {
    return set("edge_map", value);
  }

  /** The same, written to a file. */
  public HoughCall edgeMap(Path path) {
    return writeTo("edge_map", path, false);
  }

  /** In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the other. */
  public HoughCall pictureSize(int... value) {
    return set("picture_size", value);
  }

  /** What hough gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /**
     * Strongest first: x cos(theta) + y sin(theta) = rho, theta in radians. Columns: rho, theta,
     * votes.
     */
    public NdArray lines() {
      return table("lines", false, 3);
    }

    /** Where each line meets the image's border. Columns: x1, y1, x2, y2. */
    public NdArray endpoints() {
      return table("endpoints", false, 4);
    }

    /** The threshold that was used. */
    public long threshold() {
      return integer("threshold");
    }

    /** How many pixels voted. */
    public long edgePixels() {
      return integer("edge_pixels");
    }

    /** 'canny' if the edges were detected, 'none' if they were given. */
    public String edges() {
      return text("edges");
    }

    /** The lines drawn on the image. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }

    /** The votes: a row for each angle, a column for each distance. It may be absent. */
    public NdArray accumulator() {
      return array("accumulator");
    }

    /** The votes as a grey image, the most in white. It may be absent. */
    public NdArray accumulatorImage() {
      return array("accumulator_image");
    }

    /** The pixels that voted. It may be absent. */
    public NdArray edgeMap() {
      return array("edge_map");
    }
  }
}
