package inspan;

import java.io.Closeable;

/** An array or a file that stays on a server, until it is closed or has gone unused for long. */
public final class Kept implements Data, Closeable {
  private final Transport transport;
  private final String id;

  Kept(Transport transport, String id) {
    this.transport = transport;
    this.id = id;
  }

  public String id() {
    return id;
  }

  public NdArray download() {
    return Npy.decode(transport.send("GET", path(), null).body());
  }

  @Override
  public void close() {
    try {
      transport.send("DELETE", path(), null);
    } catch (InspanException failure) {
      if (!failure.code().equals("not_found")) {
        throw failure;
      }
    }
  }

  private String path() {
    return "/v1/arrays/" + Transport.escape(id);
  }
}
