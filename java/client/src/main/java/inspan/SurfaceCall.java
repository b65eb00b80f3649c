// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.nio.file.Path;

/** Evaluate a trend's model, with slope and aspect. */
public final class SurfaceCall extends Call<SurfaceCall, SurfaceCall.Outputs> {
  SurfaceCall(Transport transport) {
    super(transport, "surface", Outputs::new);
  }

  /** Evaluate at these: rows of x and y. */
  public SurfaceCall points(Data value) {
    return set("points", value);
  }

  /** Of a text file of points: those of x and y. */
  public SurfaceCall columns(String value) {
    return set("columns", value);
  }

  /** Evaluate on this raster's grid. */
  public SurfaceCall like(Data value) {
    return set("like", value);
  }

  /** Of a new grid's cell centres: west,south,east,north; the data's unless given. */
  public SurfaceCall bounds(String value) {
    return set("bounds", value);
  }

  /** Its spacing; 500 cells along the longer side unless given. */
  public SurfaceCall cell(double value) {
    return set("cell", value);
  }

  /** Give values beyond the data's outline too. */
  public SurfaceCall extrapolate(boolean value) {
    return set("extrapolate", value);
  }

  /** x and y are degrees; automatic means as the model says. */
  public SurfaceCall geographic(boolean value) {
    return set("geographic", value);
  }

  /** On the grid; given if nothing else is asked for. */
  public SurfaceCall height(boolean value) {
    return set("height", value);
  }

  /** The same, written to a file. */
  public SurfaceCall height(Path path) {
    return writeTo("height", path, false);
  }

  /** On the grid, in degrees from the level. */
  public SurfaceCall slope(boolean value) {
    return set("slope", value);
  }

  /** The same, written to a file. */
  public SurfaceCall slope(Path path) {
    return writeTo("slope", path, false);
  }

  /** On the grid: the way down, in degrees clockwise from north. */
  public SurfaceCall aspect(boolean value) {
    return set("aspect", value);
  }

  /** The same, written to a file. */
  public SurfaceCall aspect(Path path) {
    return writeTo("aspect", path, false);
  }

  /** Of a text file of points: its decimal mark. */
  public SurfaceCall decimal(String value) {
    return set("decimal", value);
  }

  /** Of the heights, instead of what the model says. */
  public SurfaceCall heightUnit(String value) {
    return set("height_unit", value);
  }

  /** Of x and y, where no CRS states it. */
  public SurfaceCall xyUnit(String value) {
    return set("xy_unit", value);
  }

  /** What surface gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** For points; angles in degrees. Columns: x, y, height, slope, aspect. It may be absent. */
    public NdArray values() {
      return table("values", false, 5);
    }

    /** Points or cells. */
    public long count() {
      return integer("count");
    }

    /** On the grid; given if nothing else is asked for. It may be absent. */
    public NdArray height() {
      return array("height");
    }

    /** On the grid, in degrees from the level. It may be absent. */
    public NdArray slope() {
      return array("slope");
    }

    /** On the grid: the way down, in degrees clockwise from north. It may be absent. */
    public NdArray aspect() {
      return array("aspect");
    }
  }
}
