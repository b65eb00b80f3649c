// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import com.google.gson.JsonObject;
import java.nio.file.Path;
import java.util.List;

/** Find cards in an image, and straighten them. */
public final class CardCall extends Call<CardCall, CardCall.Outputs> {
  CardCall(Transport transport) {
    super(transport, "card", Outputs::new);
  }

  /** The same view without the card; only what differs from it is searched. */
  public CardCall background(Data value) {
    return set("background", value);
  }

  /** The smallest card, as a share of the image. */
  public CardCall minArea(double value) {
    return set("min_area", value);
  }

  /** The most that one side may seem longer than the next. */
  public CardCall maxAspect(double value) {
    return set("max_aspect", value);
  }

  /** Less certain cards are left out. */
  public CardCall minConfidence(double value) {
    return set("min_confidence", value);
  }

  /** Of the rectified images; automatic means as large as each card seems. */
  public CardCall size(int... value) {
    return set("size", value);
  }

  /** An image of each card, seen from straight ahead. */
  public CardCall rectified(boolean value) {
    return set("rectified", value);
  }

  /** The same, written to a new or empty folder. */
  public CardCall rectified(Path path) {
    return writeTo("rectified", path, true);
  }

  /** The image with the cards outlined. */
  public CardCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public CardCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the other. */
  public CardCall pictureSize(int... value) {
    return set("picture_size", value);
  }

  /** What card gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** Largest first. */
    public List<Card> cards() {
      return records("cards", Card::new);
    }

    /** An image of each card, seen from straight ahead. It may be absent. */
    public List<NdArray> rectified() {
      return arrays("rectified");
    }

    /** The image with the cards outlined. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }
  }

  /** One of the cards. */
  public static final class Card extends Fields {
    private Card(JsonObject given) {
      super(given);
    }

    /**
     * Four rows of x and y, clockwise from the top left. Columns: x1, y1, x2, y2, x3, y3, x4, y4.
     */
    public NdArray corners() {
      return table("corners", false, 8);
    }

    /** From 0 to 1. */
    public double confidence() {
      return real("confidence");
    }

    /** Where the diagonals cross. Columns: x, y. */
    public NdArray centre() {
      return table("centre", false, 2);
    }

    /** Of the long sides: degrees clockwise from level, above -90 and up to 90. */
    public double angle() {
      return real("angle");
    }
  }
}
