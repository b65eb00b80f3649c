// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

/** Compute an expression of arrays. */
public final class EvalCall extends Call<EvalCall, EvalCall.Outputs> {
  EvalCall(Transport transport) {
    super(transport, "eval", Outputs::new);
  }

  /** Say what would be fused and where it would run, instead of running it. */
  public EvalCall explain(boolean value) {
    return set("explain", value);
  }

  /** The language of the kernels that are explained. */
  public EvalCall source(String value) {
    return set("source", value);
  }

  /** What eval gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** The result. It may be absent. */
    public NdArray value() {
      return array("value");
    }

    /** Its extents. */
    public NdArray shape() {
      return array("shape");
    }

    /** Its element type. */
    public String dtype() {
      return text("dtype");
    }

    /** With explain, in place of the value. It may be absent. */
    public String explanation() {
      return text("explanation");
    }
  }
}
