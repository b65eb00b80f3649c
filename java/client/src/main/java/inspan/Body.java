package inspan;

import java.net.http.HttpRequest;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Flow;

/** A request's body. Its pieces go to the socket as they are, where the JDK's publishers copy. */
record Body(String type, List<ByteBuffer> pieces) implements HttpRequest.BodyPublisher {
  /** A socket copies all of a heap buffer for each write, however little it then takes. */
  private static final int SLICE_BYTES = 1 << 19;

  @Override
  public long contentLength() {
    return pieces.stream().mapToLong(ByteBuffer::remaining).sum();
  }

  @Override
  public void subscribe(Flow.Subscriber<? super ByteBuffer> subscriber) {
    Deque<ByteBuffer> slices = new ArrayDeque<>();
    for (ByteBuffer piece : pieces) {
      for (long at = piece.position(); at < piece.limit(); at += SLICE_BYTES) {
        slices.add(piece.slice((int) at, (int) Math.min(SLICE_BYTES, piece.limit() - at)));
      }
    }
    subscriber.onSubscribe(new Delivery(slices, subscriber));
  }

  private static final class Delivery implements Flow.Subscription {
    private final Deque<ByteBuffer> slices;
    private final Flow.Subscriber<? super ByteBuffer> subscriber;
    private long demand;
    private boolean isDelivering;
    private boolean isOver;

    Delivery(Deque<ByteBuffer> slices, Flow.Subscriber<? super ByteBuffer> subscriber) {
      this.slices = slices;
      this.subscriber = subscriber;
    }

    /** The subscriber may call this from onNext, or from another thread meanwhile. */
    @Override
    public void request(long count) {
      synchronized (this) {
        demand += Math.min(count, Integer.MAX_VALUE);
        if (isDelivering) {
          return;
        }
        isDelivering = true;
      }
      while (goesOn()) {
        if (slices.isEmpty()) {
          cancel();
          subscriber.onComplete();
        } else {
          subscriber.onNext(slices.remove());
        }
      }
    }

    private synchronized boolean goesOn() {
      isDelivering = !isOver && (demand > 0 || slices.isEmpty());
      demand -= isDelivering ? 1 : 0;
      return isDelivering;
    }

    @Override
    public synchronized void cancel() {
      isOver = true;
    }
  }
}
