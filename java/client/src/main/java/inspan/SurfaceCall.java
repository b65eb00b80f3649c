// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.nio.file.Path;
import java.util.List;

/** Evaluate a trend's model, with slope and aspect. */
public final class SurfaceCall extends Call<SurfaceCall, SurfaceCall.Outputs> {
  SurfaceCall(Transport transport) {
    super(transport, "surface", Outputs::new);
  }

  /** Evaluate at these: rows of x and y, or a GeoPackage, Shapefile, GeoJSON, LAS or LAZ. */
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

  /** Give values beyond the data's outline and the fit's boundary too. */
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

  /** Of points or a model that state none: a code such as EPSG:4326, WKT or a PROJ string. */
  public SurfaceCall crs(String value) {
    return set("crs", value);
  }

  /**
   * Only what lies within: polygons as GeoPackage, Shapefile or GeoJSON in any CRS, or rows of
   * corners.
   */
  public SurfaceCall boundary(Data value) {
    return set("boundary", value);
  }

  /** Of the boundary's file, if several hold polygons. */
  public SurfaceCall boundaryLayer(String value) {
    return set("boundary_layer", value);
  }

  /** Of a GeoPackage or a zip archive, if several hold points. */
  public SurfaceCall layer(String value) {
    return set("layer", value);
  }

  /** Of LAS points: those to take, as 2 for the ground; all but noise unless given. */
  public SurfaceCall classes(int... value) {
    return set("classes", value);
  }

  /** In the picture: of height, slope, aspect and view; all unless given. */
  public SurfaceCall maps(String value) {
    return set("maps", value);
  }

  /** In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the other. */
  public SurfaceCall pictureSize(int... value) {
    return set("picture_size", value);
  }

  /** Of the heights in the picture's 3-D view. */
  public SurfaceCall exaggeration(double value) {
    return set("exaggeration", value);
  }

  /** Maps and a 3-D view, with any points. */
  public SurfaceCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public SurfaceCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** The points with their values and attributes, as .gpkg, .geojson or .csv. */
  public SurfaceCall features(boolean value) {
    return set("features", value);
  }

  /** The same, written to a file. */
  public SurfaceCall features(Path path) {
    return writeTo("features", path, false);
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

    /** Maps and a 3-D view, with any points. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }

    /**
     * The points with their values and attributes, as .gpkg, .geojson or .csv. It may be absent.
     */
    public NdArray features() {
      return array("features");
    }

    /** Of the points, if they have any. It may be absent. */
    public List<String> names() {
      return texts("names");
    }

    /** Of the points: a list for each attribute. It may be absent. */
    public String attributes() {
      return text("attributes");
    }
  }
}
