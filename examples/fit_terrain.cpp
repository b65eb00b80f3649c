// Fits surfaces of three degrees to a raster or a file of points, and saves the last's residual.

#include <inspan/inspan.h>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("Usage: fit_terrain DATA RESIDUAL\n", stderr);
    return 2;
  }
  try {
    const inspan::TrendResult found =
        inspan::trend(inspan::Terrain::file(argv[1]), {.degree = {2, 6, 20}, .residual = true});
    for (const inspan::TrendFit& fit : found.fits) {
      std::printf("degree %d rms %.6f\n", static_cast<int>(fit.degree_x), fit.rms);
    }
    if (found.residual) found.residual->write(argv[2]);
  } catch (const inspan::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
