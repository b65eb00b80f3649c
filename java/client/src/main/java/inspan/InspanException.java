package inspan;

/** Bad input, or a failure while running. The message names the cause. */
public final class InspanException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String code;

  InspanException(String code, String message) {
    this(code, message, null);
  }

  InspanException(String code, String message, Throwable cause) {
    super(message, cause);
    this.code = code;
  }

  /** A stable name, such as invalid_argument, not_found, bad_input or io_failure. */
  public String code() {
    return code;
  }
}
