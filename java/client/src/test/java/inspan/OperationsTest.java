package inspan;

import static inspan.Support.SAMPLES;
import static inspan.Support.assertFails;
import static inspan.Support.printed;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(300)
class OperationsTest {
  private static final Path PHOTO = SAMPLES.resolve("sudoku.png");
  private static final Path CHAINS = Support.BUILD.resolve("structures/cytochromes");
  private static Inspan inspan;
  @TempDir Path folder;

  @BeforeAll
  static void start() {
    inspan = Inspan.start(Support.PROGRAM, "--policy", "cpu-only");
  }

  @AfterAll
  static void end() {
    inspan.close();
  }

  private static double[] numbers(JsonElement lists) {
    return Arrays.stream(lists.toString().split("[\\[\\],]+"))
        .filter(word -> !word.isEmpty())
        .mapToDouble(Double::parseDouble)
        .toArray();
  }

  @Test
  void linesAndPicturesAreThoseOfTheCommandLine() throws IOException {
    JsonObject expected =
        printed(
            "hough", PHOTO, "--angles", 360, "--no-merge", "--picture", folder.resolve("a.png"));
    HoughCall call = inspan.hough(Data.file(PHOTO)).angles(360).merge(false).devices("cpu");
    HoughCall.Outputs found = call.picture(folder.resolve("b.png")).call();
    assertArrayEquals(numbers(expected.get("lines")), found.lines().toDoubles());
    assertEquals(-1, Files.mismatch(folder.resolve("a.png"), folder.resolve("b.png")));
    assertEquals(Map.of("cpu", 1.0), found.devices());
    assertArrayEquals(new int[] {563, 558, 3}, call.picture(true).call().picture().shape());
    assertFails("not_found", "picture", () -> call.picture(false).call().picture());

    NdArray pixels =
        inspan.grey(Data.bytes("a\"\r\n.png", Files.readAllBytes(PHOTO))).call().image();
    assertEquals(found.lines(), inspan.hough(pixels).angles(360).merge(false).call().lines());
  }

  @Test
  void videoRunsAsJobAndGivesRecordsAndCrops() throws IOException {
    Path video = SAMPLES.resolve("Megamind.avi");
    final JsonObject expected =
        printed("detect", video, "--cascade", "face_lbp", "--min-size", 80, "--end", 1);
    DetectCall call =
        inspan.detect(Data.file(video)).minSize(80).end(1).crops(folder.resolve("crops"));
    call.cascade(Data.file(Path.of("/usr/share/opencv4/lbpcascades/lbpcascade_frontalface.xml")));
    Job<DetectCall.Outputs> job = call.submit("film");
    assertEquals(job.id(), call.submit("film").id());
    List<Job.Status> seen = new ArrayList<>();
    DetectCall.Outputs found = job.result(seen::add);

    assertEquals("done", seen.get(seen.size() - 1).state());
    assertEquals(expected.get("tracks").toString(), found.tracks().toString().replace(" ", ""));
    assertArrayEquals(new int[] {0, 4}, found.frames().get(0).boxes().shape());
    assertEquals(NdArray.Type.INT32, found.tracks().get(0).box().type());
    try (Stream<Path> crops = Files.list(folder.resolve("crops"))) {
      assertEquals(
          found.frames().stream().mapToInt(frame -> frame.scores().size()).sum(), crops.count());
    }
    assertEquals(found.processed(), inspan.job(job.id()).result().integer("processed"));
    assertTrue(inspan.jobs().stream().anyMatch(one -> one.text("id").equals(job.id())));
    job.forget();
    assertFails("not_found", "job", job::status);
  }

  @Test
  void manyPairsGoInOneCall() {
    int pairs = 102_400;
    float[] first = new float[pairs * 30];
    float[] second = new float[first.length];
    Random random = new Random(1);
    double[] expected = new double[pairs];
    // A copy that is scaled about its centre fits best unturned, so the answer is known.
    for (int at = 0; at < first.length; at++) {
      first[at] = at % 30 < 15 ? 10 * random.nextFloat() - 5 : -first[at - 15];
      second[at] = 1.25f * first[at] + 7;
      expected[at / 30] += Math.pow(0.25 * first[at], 2) / 10;
    }
    RmsdCall call = inspan.rmsd(NdArray.of(first, pairs, 10, 3), NdArray.of(second, pairs, 10, 3));
    assertArrayEquals(
        Arrays.stream(expected).map(Math::sqrt).toArray(),
        call.paired(true).call().rmsd().toDoubles(),
        1e-3);
  }

  @Test
  void everyTypeAndShapeComesBackAsItWent() {
    for (NdArray array :
        List.of(
            NdArray.of(new byte[] {0, -1, 7, 8}, 2, 1, 2),
            NdArray.of(new int[] {Integer.MIN_VALUE, 3}),
            NdArray.of(new long[] {Long.MAX_VALUE - 1}),
            NdArray.of(new float[] {Float.NaN, -0f}),
            NdArray.of(new double[0], 0, 3),
            NdArray.wrap(NdArray.Type.FLOAT64, ByteBuffer.allocateDirect(8)),
            NdArray.wrap(NdArray.Type.BOOL, ByteBuffer.wrap(new byte[] {1, 0}), 2))) {
      assertEquals(array, inspan.eval("a").set("a", array).call().value());
    }
    NdArray sevens = NdArray.of(new int[] {-7, 7});
    for (NdArray.Type type : NdArray.Type.values()) {
      NdArray array = NdArray.wrap(type, ByteBuffer.allocate(type.bytes()), 1);
      assertEquals(array, inspan.eval("a").set("a", array).call().value());
    }
    Map.of(
            "int8", -7.0,
            "int16", -7.0,
            "float16", -7.0,
            "uint16", 65529.0,
            "uint32", 4294967289.0,
            "uint64", 0x1p64)
        .forEach(
            (name, first) ->
                assertArrayEquals(
                    new double[] {first, 7},
                    inspan.eval(name + "(a)").set("a", sevens).call().value().toDoubles()));
    assertFails(
        "invalid_argument",
        "complex",
        () -> inspan.eval("a * 1j").set("a", sevens).call().value().toDoubles());
    assertEquals(255, NdArray.of(new byte[] {0, 0, -1, 0}, 2, 2).get(1, 0));
    assertArrayEquals(
        new long[] {Long.MAX_VALUE - 1}, NdArray.of(new long[] {Long.MAX_VALUE - 1}).toLongs());
    assertFails("invalid_argument", "[2, 2]", () -> NdArray.of(new int[3], 2, 2));
    assertFails("invalid_argument", "[-1, -1]", () -> NdArray.of(new int[1], -1, -1));
  }

  @Test
  void arraysStayOnTheServer() {
    Kept sorted;
    try (Kept values = inspan.upload(NdArray.of(new int[] {3, 1, 2}))) {
      sorted = inspan.eval("sort(a) * k").set("a", values).set("k", 2).keep().call().kept("value");
    }
    assertArrayEquals(new int[] {2, 4, 6}, sorted.download().toInts());
    assertEquals(12, inspan.eval("sum(a)").set("a", sorted).call().real("value"));
    sorted.close();
    assertFails("not_found", sorted.id(), sorted::download);
    try (Kept photo = inspan.upload(Data.file(PHOTO))) {
      assertEquals(
          inspan.hough(Data.file(PHOTO)).call().lines(), inspan.hough(photo).call().lines());
    }
  }

  @Test
  void indexIsMadeOfFolderAndUpdatedAndSearched() throws IOException {
    Path query = CHAINS.resolve("d1cih__.pdb.gz");
    Path index = folder.resolve("chains.index");
    assertEquals(1, inspan.index(Data.file(query)).out(index).call().entries());
    IndexCall.Outputs made = inspan.index(Data.file(CHAINS)).out(index).call();
    assertEquals(made.entries() - 1, made.added());
    SearchCall.Outputs found = inspan.search(Data.file(query), Data.file(index)).top(3).call();
    assertEquals(
        printed("search", query, index, "--top", 3).get("hits").toString(),
        found.member("hits").toString());
    assertEquals("d1cih__", found.hits().get(0).name());
    assertEquals(1, found.hits().get(0).rotation().get(2, 2), 1e-4);

    SearchCall.Outputs all =
        inspan.search(List.of(Data.file(index)), Data.file(index)).top(2).blast(true).call();
    assertEquals(made.entries(), all.queries());
    assertEquals(all.hits().size(), all.blast().lines().count());
    ClusterCall.Outputs groups = inspan.cluster(Data.file(index)).call();
    assertEquals(made.entries(), groups.clusters().get(0).size());
  }

  @Test
  void surfaceIsFittedAndEvaluated() {
    double[] points =
        IntStream.range(0, 25)
            .boxed()
            .flatMapToDouble(
                at -> Arrays.stream(new double[] {at % 5, at / 5, 2 * (at % 5) - at / 5}))
            .toArray();
    TrendCall.Outputs fit = inspan.trend().points(NdArray.of(points, 25, 3)).degree(0, 1).call();
    assertEquals(List.of(1L, 4L), fit.fits().stream().map(TrendCall.TrendFit::terms).toList());
    NdArray place = NdArray.of(new double[] {1.5, 2}, 1, 2);
    assertEquals(
        1, inspan.surface(Data.text(fit.model())).points(place).call().values().get(0, 2), 1e-9);
  }

  @Test
  void rasterTravelsWithItsSidecarsAndReplacesStaleOnes(@TempDir Path own) throws IOException {
    Path grid = own.resolve("a.asc");
    Files.writeString(grid, "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2\n3 4\n");
    Files.writeString(own.resolve("a.prj"), "LOCAL_CS[\"Quarry\",UNIT[\"metre\",1]]");
    Path overviews = Files.writeString(own.resolve("out.tif.ovr"), "stale");
    Path out = Files.writeString(own.resolve("out.tif"), "earlier");
    Files.setPosixFilePermissions(out, PosixFilePermissions.fromString("rw-r-----"));
    String model = inspan.trend(Data.file(grid)).degree(0).trend(out).call().model();
    assertTrue(model.contains("Quarry"));
    assertFalse(Files.exists(overviews));
    assertEquals("rw-r-----", PosixFilePermissions.toString(Files.getPosixFilePermissions(out)));
  }

  @Test
  void shapefileTravelsWithItsAttributes(@TempDir Path own)
      throws IOException, InterruptedException {
    Files.writeString(
        own.resolve("a.csv"), "name,x,y,elev\nA,0,0,1\nB,9,0,3\nC,0,9,5\nD,50,50,99\n");
    String convert =
        "ogr2ogr -a_srs EPSG:32632 -oo X_POSSIBLE_NAMES=x -oo Y_POSSIBLE_NAMES=y a.shp a.csv";
    assertEquals(
        0, new ProcessBuilder(convert.split(" ")).directory(own.toFile()).start().waitFor());
    Data wells = Data.file(own.resolve("a.shp"));
    Data field = NdArray.of(new double[] {-1, -1, 20, -1, -1, 20}, 3, 2);
    String model = inspan.trend(wells).boundary(field).degree(0).call().model();
    assertTrue(model.contains("UTM zone 32N") && model.contains("\"count\":3"));
    SurfaceCall.Outputs found = inspan.surface(Data.text(model)).points(wells).call();
    assertEquals(List.of("A", "B", "C", "D"), found.names());
    assertTrue(found.attributes().contains("\"elev\""));
  }

  @Test
  void kernelIsRegisteredAndCalled() throws IOException, InterruptedException {
    Process probe =
        new ProcessBuilder("sh", "-c", "bwrap --unshare-all --unshare-user --ro-bind / / true")
            .start();
    assumeTrue(probe.waitFor() == 0, "the sandbox needs bubblewrap and user namespaces");
    try (Inspan own = Inspan.start(Support.PROGRAM, "--policy", "cpu-only", "--kernels")) {
      assertEquals(1, own.register("twice", "x: float32[n] -> y: float32[n]", "2 * x"));
      Result result = own.operation("twice@1").set("x", NdArray.of(new float[] {1, 2})).call();
      assertArrayEquals(new float[] {2, 4}, result.array("y").toFloats());
    }
  }

  @Test
  void threadsShareOneClient() {
    double[] squares =
        IntStream.range(0, 200)
            .parallel()
            .mapToDouble(at -> inspan.eval("a * a").set("a", at).call().real("value"))
            .toArray();
    assertArrayEquals(IntStream.range(0, 200).mapToDouble(at -> at * at).toArray(), squares);
  }

  @Test
  void faultsNameTheirCause() {
    Data photo = Data.file(PHOTO);
    assertFails("invalid_argument", "angles", () -> inspan.hough(photo).angles(0).call());
    assertFails(
        "not_found", "absent.png", () -> inspan.hough(Data.file(Path.of("absent.png"))).call());
    assertFails("invalid_argument", "must be a file", () -> inspan.hough(Data.file(folder)).call());
    assertFails(
        "invalid_argument", "would replace", () -> inspan.hough(photo).picture(PHOTO).call());
    assertFails(
        "invalid_argument",
        "cannot write",
        () -> inspan.hough(photo).picture(folder.resolve("no/a.png")).call());
    assertFails(
        "unsupported_format",
        "notes",
        () -> inspan.hough(Data.bytes("notes", new byte[99])).submit().result());
    assertFails("not_found", "a/b c", () -> inspan.operation("a/b c").call());
    assertFails(
        "deadline_exceeded",
        "deadline",
        () -> inspan.eval(Support.ENDLESS).deadline(Duration.ofMillis(200)).call());
    Job<EvalCall.Outputs> job = inspan.eval(Support.ENDLESS).submit();
    job.cancel();
    assertFails("cancelled", "cancelled", job::result);
  }
}
