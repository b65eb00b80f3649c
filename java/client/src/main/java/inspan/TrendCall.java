// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import com.google.gson.JsonObject;
import java.nio.file.Path;
import java.util.List;

/** Fit a polynomial surface to terrain. */
public final class TrendCall extends Call<TrendCall, TrendCall.Outputs> {
  TrendCall(Transport transport) {
    super(transport, "trend", Outputs::new);
  }

  /** In each variable; 3 unless given. Several make a sweep. */
  public TrendCall degree(int... value) {
    return set("degree", value);
  }

  /** In x, instead of degree. */
  public TrendCall degreeX(long value) {
    return set("degree_x", value);
  }

  /** In y, instead of degree. */
  public TrendCall degreeY(long value) {
    return set("degree_y", value);
  }

  /** Bound the sum of the two powers instead; may be given the degree. */
  public TrendCall total(boolean value) {
    return set("total", value);
  }

  /** Bound the sum of the two powers instead; may be given the degree. */
  public TrendCall total(long value) {
    return set("total", value);
  }

  /** Give outliers little or no weight. */
  public TrendCall robust(boolean value) {
    return set("robust", value);
  }

  /** Choose among the degrees, or from 0 up to a single one. */
  public TrendCall crossValidate(boolean value) {
    return set("cross_validate", value);
  }

  /** The points have a fourth column of weights. */
  public TrendCall weighted(boolean value) {
    return set("weighted", value);
  }

  /** For a grid: a grid of weights. */
  public TrendCall weights(Data value) {
    return set("weights", value);
  }

  /** Instead of data: rows of x, y, z. */
  public TrendCall points(Data value) {
    return set("points", value);
  }

  /**
   * Of a text file: those of x, y, z and any weight, by name or from 1, as 2,3,4. Of features: the
   * attributes of z and any weight.
   */
  public TrendCall columns(String value) {
    return set("columns", value);
  }

  /** Of a raster; the first unless given. 1 also says that an array of three columns is a grid. */
  public TrendCall band(long value) {
    return set("band", value);
  }

  /** A stored value that marks a missing height, beside the file's own. */
  public TrendCall noData(double value) {
    return set("no_data", value);
  }

  /**
   * The coefficients: 'raw' in x and y themselves; 'auto' gives scaled ones if they are accurate.
   */
  public TrendCall monomials(String value) {
    return set("monomials", value);
  }

  /** Do not mask the maps outside the data, but only outside any boundary. */
  public TrendCall extrapolate(boolean value) {
    return set("extrapolate", value);
  }

  /** The spacing of the trend's grid, instead of the data's own; also of points' residual_grid. */
  public TrendCall cell(double value) {
    return set("cell", value);
  }

  /** Of the picture's map of the heights. */
  public TrendCall style(String value) {
    return set("style", value);
  }

  /** Doubles in each saved sum: 1, which devices can make, 2 or 4. */
  public TrendCall sumWords(long value) {
    return set("sum_words", value);
  }

  /** The surface, for the operation surface; given in any case. */
  public TrendCall model(boolean value) {
    return set("model", value);
  }

  /** The same, written to a file. */
  public TrendCall model(Path path) {
    return writeTo("model", path, false);
  }

  /** The surface on a grid. */
  public TrendCall trend(boolean value) {
    return set("trend", value);
  }

  /** The same, written to a file. */
  public TrendCall trend(Path path) {
    return writeTo("trend", path, false);
  }

  /** The data less the surface; of points, with their attributes, or as .tif a grid. */
  public TrendCall residual(boolean value) {
    return set("residual", value);
  }

  /** The same, written to a file. */
  public TrendCall residual(Path path) {
    return writeTo("residual", path, false);
  }

  /** Maps and a 3-D view for each degree. */
  public TrendCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public TrendCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** Instead of a fit: this part's sums, to be merged with others. */
  public TrendCall sums(boolean value) {
    return set("sums", value);
  }

  /** The same, written to a file. */
  public TrendCall sums(Path path) {
    return writeTo("sums", path, false);
  }

  /** Of a text file: its decimal mark; the other may then part thousands. */
  public TrendCall decimal(String value) {
    return set("decimal", value);
  }

  /** x and y are degrees; automatic means as the CRS or the header says. */
  public TrendCall geographic(boolean value) {
    return set("geographic", value);
  }

  /** Of z, instead of what the file says. */
  public TrendCall heightUnit(String value) {
    return set("height_unit", value);
  }

  /** z grows downwards; automatic means as the CRS or the header says. */
  public TrendCall depth(boolean value) {
    return set("depth", value);
  }

  /** Of x and y, where no CRS states it. */
  public TrendCall xyUnit(String value) {
    return set("xy_unit", value);
  }

  /** Of data that states none: a code such as EPSG:32632, WKT or a PROJ string. */
  public TrendCall crs(String value) {
    return set("crs", value);
  }

  /**
   * Only what lies within: polygons as GeoPackage, Shapefile or GeoJSON in any CRS, or rows of
   * corners.
   */
  public TrendCall boundary(Data value) {
    return set("boundary", value);
  }

  /** Of the boundary's file, if several hold polygons. */
  public TrendCall boundaryLayer(String value) {
    return set("boundary_layer", value);
  }

  /** Of a GeoPackage or a zip archive, if several hold points. */
  public TrendCall layer(String value) {
    return set("layer", value);
  }

  /** Of LAS points: those to take, as 2 for the ground; all but noise unless given. */
  public TrendCall classes(int... value) {
    return set("classes", value);
  }

  /** In the picture: of height, residual and view; all, or for a sweep all but the residual. */
  public TrendCall maps(String value) {
    return set("maps", value);
  }

  /** In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the other. */
  public TrendCall pictureSize(int... value) {
    return set("picture_size", value);
  }

  /** Of the heights in the picture's 3-D view. */
  public TrendCall exaggeration(double value) {
    return set("exaggeration", value);
  }

  /** The residual as a grid, also of points. */
  public TrendCall residualGrid(boolean value) {
    return set("residual_grid", value);
  }

  /** The same, written to a file. */
  public TrendCall residualGrid(Path path) {
    return writeTo("residual_grid", path, false);
  }

  /** Of the residual's points: a list for each attribute. */
  public TrendCall attributes(boolean value) {
    return set("attributes", value);
  }

  /** The same, written to a file. */
  public TrendCall attributes(Path path) {
    return writeTo("attributes", path, false);
  }

  /** What trend gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** One for each degree. */
    public List<TrendFit> fits() {
      return records("fits", TrendFit::new);
    }

    /** Valid points. */
    public long count() {
      return integer("count");
    }

    /** The root mean square residual of the model. It may be absent. */
    public double rms() {
      return real("rms");
    }

    /** The share of the variance that it explains. It may be absent. */
    public double r2() {
      return real("r2");
    }

    /** How many of its terms the data tells apart. It may be absent. */
    public long rank() {
      return integer("rank");
    }

    /** False if the minimum may have been missed. It may be absent. */
    public boolean converged() {
      return flag("converged");
    }

    /** [k][l] is that of u^k v^l. It may be absent. */
    public NdArray coefficients() {
      return array("coefficients");
    }

    /** u = (x - origin[0]) / scale[0], and v alike. It may be absent. */
    public NdArray origin() {
      return array("origin");
    }

    /** See origin. It may be absent. */
    public NdArray scale() {
      return array("scale");
    }

    /** The surface, for the operation surface; given in any case. It may be absent. */
    public String model() {
      return text("model");
    }

    /** The surface on a grid. It may be absent. */
    public NdArray trend() {
      return array("trend");
    }

    /**
     * The data less the surface; of points, with their attributes, or as .tif a grid. It may be
     * absent.
     */
    public NdArray residual() {
      return array("residual");
    }

    /** Maps and a 3-D view for each degree. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }

    /** Instead of a fit: this part's sums, to be merged with others. It may be absent. */
    public String sums() {
      return text("sums");
    }

    /** The residual as a grid, also of points. It may be absent. */
    public NdArray residualGrid() {
      return array("residual_grid");
    }

    /** Of the residual's points: a list for each attribute. It may be absent. */
    public String attributes() {
      return text("attributes");
    }
  }

  /** One of the fits. */
  public static final class TrendFit extends Fields {
    private TrendFit(JsonObject given) {
      super(given);
    }

    /** The highest power of x. */
    public long degreeX() {
      return integer("degree_x");
    }

    /** The highest power of y. */
    public long degreeY() {
      return integer("degree_y");
    }

    /** How many coefficients it has. */
    public long terms() {
      return integer("terms");
    }

    /** How many of them the data tells apart. */
    public long rank() {
      return integer("rank");
    }

    /** Its residual. */
    public double rms() {
      return real("rms");
    }

    /** The share of the variance that it explains. */
    public double r2() {
      return real("r2");
    }

    /** Whether it is sure to be the minimum. */
    public boolean converged() {
      return flag("converged");
    }

    /** Its residual on data that was held out. It may be absent. */
    public double cvRms() {
      return real("cv_rms");
    }

    /** How it was found. */
    public String method() {
      return text("method");
    }
  }
}
