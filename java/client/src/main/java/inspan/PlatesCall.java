// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import com.google.gson.JsonObject;
import java.nio.file.Path;
import java.util.List;

/** Find and read licence plates in an image or a video. */
public final class PlatesCall extends Call<PlatesCall, PlatesCall.Outputs> {
  PlatesCall(Transport transport) {
    super(transport, "plates", Outputs::new);
  }

  /** auto is the network, if the model plates is installed. */
  public PlatesCall reader(String value) {
    return set("reader", value);
  }

  /**
   * Patterns that a plate must fit, such as &#64;&#64;##&#64;&#64;&#64;: &#64; is a letter, # a
   * digit, ? either, and [A-H] one of those.
   */
  public PlatesCall formats(String value) {
    return set("formats", value);
  }

  /** Less certain readings are left out. */
  public PlatesCall minConfidence(double value) {
    return set("min_confidence", value);
  }

  /** Tesseract: look for light characters on dark plates too, in twice the time. */
  public PlatesCall negative(boolean value) {
    return set("negative", value);
  }

  /**
   * What finds the plates: an XML file, or a name; automatic means plate for Tesseract, and none
   * for the network.
   */
  public PlatesCall cascade(String value) {
    return set("cascade", value);
  }

  /**
   * What finds the plates: an XML file, or a name; automatic means plate for Tesseract, and none
   * for the network.
   */
  public PlatesCall cascade(Data value) {
    return set("cascade", value);
  }

  /** Search only this region. */
  public PlatesCall roi(int... value) {
    return set("roi", value);
  }

  /** Video: frames that are searched at once, each by one thread or device. */
  public PlatesCall workers(long value) {
    return set("workers", value);
  }

  /** Video: search frames whose index is a multiple of this. */
  public PlatesCall stride(long value) {
    return set("stride", value);
  }

  /** Video: the first time to search, in seconds. */
  public PlatesCall start(double value) {
    return set("start", value);
  }

  /** Video: stop before this time, in seconds. */
  public PlatesCall end(double value) {
    return set("end", value);
  }

  /** Video: drop frames rather than fall behind; automatic means for streams with no end. */
  public PlatesCall live(boolean value) {
    return set("live", value);
  }

  /** Read even a single image as a video. */
  public PlatesCall video(boolean value) {
    return set("video", value);
  }

  /** Video: frames a second, for a folder or other source that has no times. */
  public PlatesCall frameRate(double value) {
    return set("frame_rate", value);
  }

  /** Tracks: seconds for which an object may go unseen. */
  public PlatesCall maxGap(double value) {
    return set("max_gap", value);
  }

  /** Tracks: the fewest frames that make one. */
  public PlatesCall minLength(long value) {
    return set("min_length", value);
  }

  /** Tracks: a greater change between frames is a scene cut; 1 finds none. */
  public PlatesCall cutThreshold(double value) {
    return set("cut_threshold", value);
  }

  /** The image or video with the plates outlined and labelled. */
  public PlatesCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public PlatesCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** An image of each plate, straightened. */
  public PlatesCall crops(boolean value) {
    return set("crops", value);
  }

  /** The same, written to a new or empty folder. */
  public PlatesCall crops(Path path) {
    return writeTo("crops", path, true);
  }

  /**
   * Of a URL: a file of the authorities to trust, or none to check no certificate; else
   * INSPAN_CA_FILE, or the system's.
   */
  public PlatesCall caFile(String value) {
    return set("ca_file", value);
  }

  /** Of a camera: seconds for which it is tried again when it is lost. */
  public PlatesCall reconnect(double value) {
    return set("reconnect", value);
  }

  /** Tracks: tell of each when it starts too; automatic means for live sources. */
  public PlatesCall announce(boolean value) {
    return set("announce", value);
  }

  /** Video: of the films that are written; more gives larger files. */
  public PlatesCall quality(long value) {
    return set("quality", value);
  }

  /** In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the other. */
  public PlatesCall pictureSize(int... value) {
    return set("picture_size", value);
  }

  /** What plates gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** Of an image, the surest first; of a video, one for each track. */
    public List<Plate> plates() {
      return records("plates", Plate::new);
    }

    /** Of a video: each frame that was searched. It may be absent. */
    public List<PlateFrame> frames() {
      return records("frames", PlateFrame::new);
    }

    /** Of a video: each plate, with the text that its frames vote for. It may be absent. */
    public List<PlateTrack> tracks() {
      return records("tracks", PlateTrack::new);
    }

    /** Of a video: false if a part of it could not be read. It may be absent. */
    public boolean complete() {
      return flag("complete");
    }

    /** Of a video: how many frames were searched. It may be absent. */
    public long processed() {
      return integer("processed");
    }

    /** Of a video: how many frames of a live source were dropped. It may be absent. */
    public long dropped() {
      return integer("dropped");
    }

    /** The image or video with the plates outlined and labelled. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }

    /** An image of each plate, straightened. It may be absent. */
    public List<NdArray> crops() {
      return arrays("crops");
    }

    /** Which one read them: network or tesseract. */
    public String reader() {
      return text("reader");
    }
  }

  /** One of the plates. */
  public static final class Plate extends Fields {
    private Plate(JsonObject given) {
      super(given);
    }

    /** Capitals and digits, without spaces or hyphens. */
    public String text() {
      return text("text");
    }

    /** From 0 to 1. */
    public double confidence() {
      return real("confidence");
    }

    /** Around the characters, with a plate's margin. Columns: x, y, width, height. */
    public NdArray box() {
      return table("box", true, 4);
    }
  }

  /** One of the frames. */
  public static final class PlateFrame extends Fields {
    private PlateFrame(JsonObject given) {
      super(given);
    }

    /** From 0, counting frames that were passed over too. */
    public long index() {
      return integer("index");
    }

    /** Seconds from the video's start. */
    public double time() {
      return real("time");
    }

    /** What this frame alone says. */
    public List<String> texts() {
      return texts("texts");
    }

    /** One for each text. Columns: confidence. */
    public NdArray confidences() {
      return table("confidences", false, 1);
    }

    /** One for each text. Columns: x, y, width, height. */
    public NdArray boxes() {
      return table("boxes", true, 4);
    }

    /** The image's name, if the video is a folder. It may be absent. */
    public String file() {
      return text("file");
    }

    /** Of a camera: seconds for which it was lost just before. It may be absent. */
    public double gap() {
      return real("gap");
    }
  }

  /** One of the tracks. */
  public static final class PlateTrack extends Fields {
    private PlateTrack(JsonObject given) {
      super(given);
    }

    /** Capitals and digits, without spaces or hyphens. */
    public String text() {
      return text("text");
    }

    /** From 0 to 1. */
    public double confidence() {
      return real("confidence");
    }

    /** Around the characters, with a plate's margin. Columns: x, y, width, height. */
    public NdArray box() {
      return table("box", true, 4);
    }

    /** Of the first frame that showed it. */
    public double firstTime() {
      return real("first_time");
    }

    /** Of the last. */
    public double lastTime() {
      return real("last_time");
    }

    /** Frames in which it was read. */
    public long count() {
      return integer("count");
    }

    /** Of the clearest, which the box is from. */
    public double bestTime() {
      return real("best_time");
    }

    /** If it is announced: the same at its start and its end. It may be absent. */
    public long number() {
      return integer("number");
    }

    /** If it is announced: false at its start. It may be absent. */
    public boolean ended() {
      return flag("ended");
    }
  }
}
