// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import java.util.List;

/** Each begins a call, with the inputs that docs/reference.md describes. */
public abstract class Operations {
  final Transport transport;

  Operations(Transport transport) {
    this.transport = transport;
  }

  /** Find the straight lines in an image. */
  public HoughCall hough(Data image) {
    HoughCall call = new HoughCall(transport);
    call.set("image", image);
    return call;
  }

  /** Find faces and other objects in an image or a video. */
  public DetectCall detect(Data image) {
    DetectCall call = new DetectCall(transport);
    call.set("image", image);
    return call;
  }

  /** Find cards in an image, and straighten them. */
  public CardCall card(Data image) {
    CardCall call = new CardCall(transport);
    call.set("image", image);
    return call;
  }

  /** Join overlapping images into one. */
  public StitchCall stitch(Data left, Data right, Data... more) {
    StitchCall call = new StitchCall(transport);
    call.set("left", left);
    call.set("right", right);
    call.setAll("more", more, false);
    return call;
  }

  /** Find and read licence plates in an image or a video. */
  public PlatesCall plates(Data image) {
    PlatesCall call = new PlatesCall(transport);
    call.set("image", image);
    return call;
  }

  /** Fit a polynomial surface to terrain. */
  public TrendCall trend(Data data) {
    TrendCall call = new TrendCall(transport);
    call.set("data", data);
    return call;
  }

  /** Fit a polynomial surface to terrain. */
  public TrendCall trend() {
    TrendCall call = new TrendCall(transport);
    return call;
  }

  /** Evaluate a trend's model, with slope and aspect. */
  public SurfaceCall surface(Data model) {
    SurfaceCall call = new SurfaceCall(transport);
    call.set("model", model);
    return call;
  }

  /** Superpose structures, and measure how they differ. */
  public RmsdCall rmsd(Data... structures) {
    RmsdCall call = new RmsdCall(transport);
    call.setAll("structures", structures, true);
    return call;
  }

  /** Align two protein chains by their shapes. */
  public AlignCall align(Data query, Data target) {
    AlignCall call = new AlignCall(transport);
    call.set("query", query);
    call.set("target", target);
    return call;
  }

  /** Index protein chains for search. */
  public IndexCall index(Data... structures) {
    IndexCall call = new IndexCall(transport);
    call.setAll("structures", structures, true);
    return call;
  }

  /** Find the chains in an index that are most like a protein. */
  public SearchCall search(Data query, Data index) {
    SearchCall call = new SearchCall(transport);
    call.setAll("query", new Data[] {query}, true);
    call.set("index", index);
    return call;
  }

  /** Find the chains in an index that are most like a protein. */
  public SearchCall search(List<Data> query, Data index) {
    SearchCall call = new SearchCall(transport);
    call.setAll("query", query.toArray(new Data[0]), true);
    call.set("index", index);
    return call;
  }

  /** Group a trajectory's frames, or an index's chains, by shape. */
  public ClusterCall cluster(Data... structures) {
    ClusterCall call = new ClusterCall(transport);
    call.setAll("structures", structures, true);
    return call;
  }

  /** Compute an expression of arrays. Each array is given with set(name, data). */
  public EvalCall eval(String expression) {
    EvalCall call = new EvalCall(transport);
    call.set("expression", Data.text(expression));
    return call;
  }

  /** Turn an image into 8-bit grey. */
  public GreyCall grey(Data image) {
    GreyCall call = new GreyCall(transport);
    call.set("image", image);
    return call;
  }

  /** Take a background from an image. */
  public SubtractCall subtract(Data image, Data background) {
    SubtractCall call = new SubtractCall(transport);
    call.set("image", image);
    call.set("background", background);
    return call;
  }

  /** Part an image into black and white. */
  public ThresholdCall threshold(Data image) {
    ThresholdCall call = new ThresholdCall(transport);
    call.set("image", image);
    return call;
  }

  /** Smooth an image with a Gaussian. */
  public BlurCall blur(Data image) {
    BlurCall call = new BlurCall(transport);
    call.set("image", image);
    return call;
  }

  /** Trace an image's edges, by Canny's method. */
  public EdgesCall edges(Data image) {
    EdgesCall call = new EdgesCall(transport);
    call.set("image", image);
    return call;
  }

  /** Label the connected parts of a mask. */
  public BlobsCall blobs(Data image) {
    BlobsCall call = new BlobsCall(transport);
    call.set("image", image);
    return call;
  }

  /** Turn, scale or straighten an image. */
  public WarpCall warp(Data image) {
    WarpCall call = new WarpCall(transport);
    call.set("image", image);
    return call;
  }
}
