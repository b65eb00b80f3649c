package inspan;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The files that GDAL keeps beside a raster or a Shapefile. */
final class Sidecars {
  static final String AUXILIARY = ".aux.xml";

  private Sidecars() {}

  /** Those that exist, by the endings under which a server takes them. */
  static Map<String, Path> of(Path raster) {
    String name = raster.toString();
    int dot = name.lastIndexOf('.');
    boolean hasExtension = dot > name.lastIndexOf('/') && dot + 2 < name.length();
    String stem = hasExtension ? name.substring(0, dot) : name;
    for (String other : List.of(stem + ".aux", name + ".aux", stem + ".tab")) {
      if (name.matches("(?is).*\\.(tiff?|png|asc)") && Files.isRegularFile(Path.of(other))) {
        throw new InspanException(
            "unsupported_format",
            other + " cannot go with its raster; make one GeoTIFF of both, with gdal_translate");
      }
    }
    if (name.matches("(?is).*\\.gpkg") && Path.of(name + "-wal").toFile().length() > 0) {
      throw new InspanException(
          "bad_input",
          name + " has changes that are not yet in it; close it in the program that edits it");
    }
    Map<String, Path> found = new TreeMap<>();
    if (name.matches("(?is).*\\.shp")) {
      for (String ending : List.of(".shx", ".dbf", ".cpg")) {
        look(found, ending, stem, ending);
      }
    }
    if (hasExtension) {
      look(found, ".wld", stem, "." + name.charAt(dot + 1) + name.charAt(name.length() - 1) + "w");
      look(found, ".wld", stem, name.substring(dot) + "w");
    }
    look(found, ".wld", stem, ".wld");
    look(found, ".prj", stem, ".prj");
    look(found, AUXILIARY, name, AUXILIARY);
    look(found, ".msk", name, ".msk");
    return found;
  }

  private static void look(Map<String, Path> found, String key, String stem, String ending) {
    for (String spelled :
        List.of(ending.toLowerCase(Locale.ROOT), ending.toUpperCase(Locale.ROOT))) {
      if (Files.isRegularFile(Path.of(stem + spelled))) {
        found.putIfAbsent(key, Path.of(stem + spelled));
      }
    }
  }

  /** Removes those that describe a GeoTIFF or a GeoPackage which is about to be replaced. */
  static void drop(Path target) {
    if (target.toString().matches("(?is).*\\.tiff?")) {
      for (String ending : List.of(".ovr", AUXILIARY, ".msk", ".msk.ovr")) {
        Path.of(target + ending).toFile().delete();
      }
    } else if (target.toString().matches("(?is).*\\.gpkg")) {
      for (String ending : List.of("-wal", "-shm", "-journal")) {
        Path.of(target + ending).toFile().delete();
      }
    }
  }
}
