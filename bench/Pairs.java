import inspan.Inspan;
import inspan.NdArray;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Prints the median milliseconds of an RMSD call from float arrays to a float array, and of moving
 * the same arrays over a bare socket. Usage: Pairs PROGRAM FLOATS ATOMS THREADS.
 */
public final class Pairs {
  private static final int PAIRS = 102_400;
  private static final int WARM_ROUNDS = 30;
  private static final int ROUNDS = 31;

  public static void main(String[] words) throws IOException {
    int atoms = Integer.parseInt(words[2]);
    float[][] sides = new float[2][PAIRS * atoms * 3];
    ByteBuffer.wrap(Files.readAllBytes(Path.of(words[1])))
        .order(ByteOrder.LITTLE_ENDIAN)
        .asFloatBuffer()
        .get(sides[0])
        .get(sides[1]);
    double[][] times = new double[2][WARM_ROUNDS + ROUNDS];
    ByteBuffer bytes =
        ByteBuffer.allocateDirect(8 * sides[0].length).order(ByteOrder.LITTLE_ENDIAN);
    try (Inspan inspan = Inspan.start(words[0], "--threads", words[3]);
        ServerSocketChannel listener =
            ServerSocketChannel.open()
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        SocketChannel near = SocketChannel.open(listener.getLocalAddress());
        SocketChannel far = listener.accept()) {
      new Thread(() -> answer(far, bytes.capacity())).start();
      for (int round = 0; round < times[0].length; round++) {
        long start = System.nanoTime();
        NdArray first = NdArray.of(sides[0], PAIRS, atoms, 3);
        NdArray second = NdArray.of(sides[1], PAIRS, atoms, 3);
        float[] values =
            inspan.rmsd(first, second).paired(true).devices("cpu").call().rmsd().toFloats();
        times[0][round] = (System.nanoTime() - start) / 1e6;

        start = System.nanoTime();
        bytes.clear().asFloatBuffer().put(sides[0]).put(sides[1]);
        near.write(bytes);
        fill(bytes.clear().limit(4 * PAIRS), near).flip().asFloatBuffer().get(values);
        times[1][round] = (System.nanoTime() - start) / 1e6;
      }
    }
    for (double[] all : times) {
      System.out.println(Arrays.stream(all).skip(WARM_ROUNDS).sorted().toArray()[ROUNDS / 2]);
    }
  }

  private static void answer(SocketChannel socket, int size) {
    ByteBuffer bytes = ByteBuffer.allocateDirect(size);
    try {
      for (int round = 0; round < WARM_ROUNDS + ROUNDS; round++) {
        socket.write(fill(bytes.clear(), socket).clear().limit(4 * PAIRS));
      }
    } catch (IOException failure) {
      throw new IllegalStateException(failure);
    }
  }

  private static ByteBuffer fill(ByteBuffer bytes, SocketChannel socket) throws IOException {
    while (bytes.hasRemaining()) {
      if (socket.read(bytes) < 0) {
        throw new IOException("the socket has closed");
      }
    }
    return bytes;
  }
}
