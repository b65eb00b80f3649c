// Usage: find_lines IMAGE PICTURE

#include <inspan/inspan.h>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: find_lines IMAGE PICTURE\n", stderr);
    return 2;
  }
  try {
    const inspan::HoughResult found = inspan::hough(inspan::read_image(argv[1]), {.picture = true});
    for (auto row = found.lines.values<double>(); !row.empty(); row = row.subspan(3)) {
      std::printf("rho %.1f theta %.4f votes %.0f\n", row[0], row[1], row[2]);
    }
    inspan::write_image(argv[2], found.picture);
  } catch (const inspan::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
