// Adds a folder of structures to an index, and lists the five chains that are most like a query.

#include <inspan/inspan.h>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("Usage: find_relatives QUERY FOLDER INDEX\n", stderr);
    return 2;
  }
  try {
    inspan::index({inspan::Structure::file(argv[2])}, {.out = argv[3]});
    const inspan::SearchResult found = inspan::search(
        inspan::Structure::file(argv[1]), inspan::StructureIndex::open(argv[3]), {.top = 5});
    for (const inspan::SearchHit& hit : found.hits)
      std::printf("%s %.4f\n", hit.name.c_str(), hit.tm_query);
  } catch (const inspan::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
