import inspan.Data;
import inspan.Inspan;
import inspan.NdArray;
import java.nio.file.Path;
import java.util.Locale;

/** Usage: FindLines IMAGE PICTURE. */
public final class FindLines {
  public static void main(String[] words) {
    try (Inspan inspan = Inspan.start()) {
      NdArray lines =
          inspan.hough(Data.file(Path.of(words[0]))).picture(Path.of(words[1])).call().lines();
      for (int at = 0; at < lines.shape()[0]; at++) {
        System.out.printf(
            Locale.ROOT,
            "rho %.1f theta %.4f votes %.0f%n",
            lines.get(at, 0),
            lines.get(at, 1),
            lines.get(at, 2));
      }
    }
  }
}
