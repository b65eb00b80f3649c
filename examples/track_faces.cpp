// Usage: track_faces VIDEO ANNOTATED_VIDEO

#include <inspan/inspan.h>

#include <cinttypes>
#include <cstdio>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: track_faces VIDEO ANNOTATED_VIDEO\n", stderr);
    return 2;
  }
  const auto show = [](const inspan::Track& track) {
    std::printf("%.2f to %.2f s: %" PRId64 " frames\n", track.first_time, track.last_time,
                track.count);
  };
  try {
    inspan::detect(argv[1], {.cascade = "face", .min_size = {{60, 60}}}, {},
                   {.picture = argv[2], .on_track = show});
  } catch (const inspan::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
