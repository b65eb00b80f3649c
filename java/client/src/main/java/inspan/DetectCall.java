// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import com.google.gson.JsonObject;
import java.nio.file.Path;
import java.util.List;

/** Find faces and other objects in an image or a video. */
public final class DetectCall extends Call<DetectCall, DetectCall.Outputs> {
  DetectCall(Transport transport) {
    super(transport, "detect", Outputs::new);
  }

  /** A network: face, or a YOLO's ONNX file; automatic means face for blurred. */
  public DetectCall model(String value) {
    return set("model", value);
  }

  /** A network: face, or a YOLO's ONNX file; automatic means face for blurred. */
  public DetectCall model(Data value) {
    return set("model", value);
  }

  /** Model: automatic means 0.6 for faces, 0.4 to hide them, and 0.25 for a YOLO. */
  public DetectCall minScore(double value) {
    return set("min_score", value);
  }

  /** Model: find only these, such as person,car. */
  public DetectCall classes(String value) {
    return set("classes", value);
  }

  /** Model: its classes in order, if its file does not name them. */
  public DetectCall classNames(String value) {
    return set("class_names", value);
  }

  /**
   * Faces: look at every angle, in over ten times the time; automatic means for blurred, where a
   * film's frames take turns.
   */
  public DetectCall turned(boolean value) {
    return set("turned", value);
  }

  /** Or an XML file, or a name such as face, eye, body or plate; automatic means face. */
  public DetectCall cascade(String value) {
    return set("cascade", value);
  }

  /** Or an XML file, or a name such as face, eye, body or plate; automatic means face. */
  public DetectCall cascade(Data value) {
    return set("cascade", value);
  }

  /** Cascade: each size that is tried is this times the last. */
  public DetectCall scale(double value) {
    return set("scale", value);
  }

  /** Cascade: a box needs more windows than this; 0 gives the windows themselves. */
  public DetectCall neighbors(long value) {
    return set("neighbors", value);
  }

  /** Smaller objects are not sought. */
  public DetectCall minSize(int... value) {
    return set("min_size", value);
  }

  /** Larger objects are not sought. */
  public DetectCall maxSize(int... value) {
    return set("max_size", value);
  }

  /** Search only this region. */
  public DetectCall roi(int... value) {
    return set("roi", value);
  }

  /** Cascade: spread the grey levels first, for dim or flat pictures. */
  public DetectCall equalize(boolean value) {
    return set("equalize", value);
  }

  /** How blurred hides a box. */
  public DetectCall mask(String value) {
    return set("mask", value);
  }

  /**
   * What it hides on each side too, as a share of the box; automatic means 0.2, or 0.1 for a
   * cascade.
   */
  public DetectCall margin(double value) {
    return set("margin", value);
  }

  /** A blurred film keeps its sound. */
  public DetectCall sound(boolean value) {
    return set("sound", value);
  }

  /** Video: frames that are searched at once, each by one thread or device. */
  public DetectCall workers(long value) {
    return set("workers", value);
  }

  /** Video: search frames whose index is a multiple of this. */
  public DetectCall stride(long value) {
    return set("stride", value);
  }

  /** Video: the first time to search, in seconds. */
  public DetectCall start(double value) {
    return set("start", value);
  }

  /** Video: stop before this time, in seconds. */
  public DetectCall end(double value) {
    return set("end", value);
  }

  /** Video: drop frames rather than fall behind; automatic means for streams with no end. */
  public DetectCall live(boolean value) {
    return set("live", value);
  }

  /** Read even a single image as a video. */
  public DetectCall video(boolean value) {
    return set("video", value);
  }

  /** Video: frames a second, for a folder or other source that has no times. */
  public DetectCall frameRate(double value) {
    return set("frame_rate", value);
  }

  /** Tracks: seconds for which an object may go unseen. */
  public DetectCall maxGap(double value) {
    return set("max_gap", value);
  }

  /** Tracks: the fewest frames that make one. */
  public DetectCall minLength(long value) {
    return set("min_length", value);
  }

  /** Tracks: a greater change between frames is a scene cut; 1 finds none. */
  public DetectCall cutThreshold(double value) {
    return set("cut_threshold", value);
  }

  /** Tracks: how much a box must overlap the last, as intersection over union. */
  public DetectCall minOverlap(double value) {
    return set("min_overlap", value);
  }

  /** The image or video with the boxes drawn. */
  public DetectCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public DetectCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** The image or video with what was found hidden. */
  public DetectCall blurred(boolean value) {
    return set("blurred", value);
  }

  /** The same, written to a file. */
  public DetectCall blurred(Path path) {
    return writeTo("blurred", path, false);
  }

  /** An image of each box. */
  public DetectCall crops(boolean value) {
    return set("crops", value);
  }

  /** The same, written to a new or empty folder. */
  public DetectCall crops(Path path) {
    return writeTo("crops", path, true);
  }

  /**
   * Of a URL: a file of the authorities to trust, or none to check no certificate; else
   * INSPAN_CA_FILE, or the system's.
   */
  public DetectCall caFile(String value) {
    return set("ca_file", value);
  }

  /** Of a camera: seconds for which it is tried again when it is lost. */
  public DetectCall reconnect(double value) {
    return set("reconnect", value);
  }

  /** Tracks: tell of each when it starts too; automatic means for live sources. */
  public DetectCall announce(boolean value) {
    return set("announce", value);
  }

  /** Video: of the films that are written; more gives larger files. */
  public DetectCall quality(long value) {
    return set("quality", value);
  }

  /** In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the other. */
  public DetectCall pictureSize(int... value) {
    return set("picture_size", value);
  }

  /** What detect gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** Of an image: the best first. Columns: x, y, width, height. It may be absent. */
    public NdArray boxes() {
      return table("boxes", true, 4);
    }

    /**
     * For each box: a model's, from 0 to 1; or the best sum in a cascade's last stage. Columns:
     * score. It may be absent.
     */
    public NdArray scores() {
      return table("scores", false, 1);
    }

    /**
     * For each box, how many of a cascade's windows were merged into it. Columns: votes. It may be
     * absent.
     */
    public NdArray votes() {
      return table("votes", true, 1);
    }

    /** Of a video: each frame that was searched. It may be absent. */
    public List<DetectedFrame> frames() {
      return records("frames", DetectedFrame::new);
    }

    /** Of a video: each object, for as long as it was seen. It may be absent. */
    public List<Track> tracks() {
      return records("tracks", Track::new);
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

    /** The image or video with the boxes drawn. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }

    /** The image or video with what was found hidden. It may be absent. */
    public NdArray blurred() {
      return array("blurred");
    }

    /** An image of each box. It may be absent. */
    public List<NdArray> crops() {
      return arrays("crops");
    }

    /** With a model: each box's class. It may be absent. */
    public List<String> labels() {
      return texts("labels");
    }
  }

  /** One of the frames. */
  public static final class DetectedFrame extends Fields {
    private DetectedFrame(JsonObject given) {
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

    /** The best first. Columns: x, y, width, height. */
    public NdArray boxes() {
      return table("boxes", true, 4);
    }

    /**
     * For each box: a model's, from 0 to 1; or the best sum in a cascade's last stage. Columns:
     * score.
     */
    public NdArray scores() {
      return table("scores", false, 1);
    }

    /** For each box, how many of a cascade's windows were merged into it. Columns: votes. */
    public NdArray votes() {
      return table("votes", true, 1);
    }

    /** Whether a new scene begins here. */
    public boolean cut() {
      return flag("cut");
    }

    /** The image's name, if the video is a folder. It may be absent. */
    public String file() {
      return text("file");
    }

    /** Of a camera: seconds for which it was lost just before. It may be absent. */
    public double gap() {
      return real("gap");
    }

    /** With a model: each box's class. It may be absent. */
    public List<String> labels() {
      return texts("labels");
    }
  }

  /** One of the tracks. */
  public static final class Track extends Fields {
    private Track(JsonObject given) {
      super(given);
    }

    /** Of the first frame that showed it. */
    public double firstTime() {
      return real("first_time");
    }

    /** Of the last. */
    public double lastTime() {
      return real("last_time");
    }

    /** Frames in which it was found. */
    public long count() {
      return integer("count");
    }

    /** Its best box: with the most votes, then the best score. Columns: x, y, width, height. */
    public NdArray box() {
      return table("box", true, 4);
    }

    /** Of the best box. */
    public double score() {
      return real("score");
    }

    /** Of the best box. */
    public long votes() {
      return integer("votes");
    }

    /** Of the frame with the best box. */
    public double bestTime() {
      return real("best_time");
    }

    /** Of the first frame. */
    public long firstIndex() {
      return integer("first_index");
    }

    /** Of the last frame. */
    public long lastIndex() {
      return integer("last_index");
    }

    /** Of the frame with the best box. */
    public long bestIndex() {
      return integer("best_index");
    }

    /** With a model: its class. It may be absent. */
    public String label() {
      return text("label");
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
