#include "image/cascade/device/device_scan.h"

#include <array>
#include <bit>

#include "core/fail.h"

namespace inspan {

namespace {

constexpr std::size_t kLinesInGroup = 256;  // MOST_THREADS in scan.cl.
/// Only the device knows how many windows a round has left, so the next has a fixed grid: for this
/// share of all, and at most this large.
constexpr std::size_t kWindowsPerSurvivor = 16;
constexpr std::size_t kMaxLaterGroups = 2048;
/// So many are fetched with their count. More take a second wait.
constexpr std::size_t kUsualCandidates = 8191;

/// The stages are launched in rounds, between which the survivors of all groups are compacted.
struct Round {
  std::size_t until_trees;  ///< It ends with the stage that reaches this tree.
  std::size_t batch;        ///< Windows for a group; at most MOST_WINDOWS.
};
constexpr std::array kRounds = {Round{40, 1024}, Round{300, 256}, Round{SIZE_MAX, 8}};

std::uint32_t word(std::size_t value) {
  return static_cast<std::uint32_t>(value);
}

BufferView bring_whole(DevicePiece& piece, const StoragePtr& table) {
  return piece.bring(*table, {0, table->bytes()});
}

void integrate(const BandTables& tables, const DeviceBuffer& bands, DeviceBuffer& sums,
               std::size_t image_width, DevicePiece& piece) {
  const BufferView taps = bring_whole(piece, tables.stored_taps);
  const BufferView& image = piece.inputs[0];
  const std::uint32_t count = word(tables.bands.size());
  piece.launch({.kernel = "detect_rows",
                .groups = tables.rows,
                .group_size = 64,
                .arguments = {*image.buffer, *taps.buffer, bands, sums, count, word(image_width),
                              word(image.first / image_width), word(tables.squares_at)}});
  const std::size_t groups = ceil_div(tables.lines, kLinesInGroup);
  for (std::uint32_t is_left = 0; tables.tilted_at != 0 && is_left < 2; ++is_left) {
    piece.launch(
        {.kernel = "detect_diagonals",
         .groups = groups,
         .arguments = {bands, sums, count, word(tables.lines), word(tables.tilted_at), is_left}});
  }
  piece.launch({.kernel = "detect_columns",
                .groups = groups,
                .arguments = {bands, sums, count, word(tables.lines), word(tables.squares_at)}});
}

/// Gives the list of the windows that are left: their count, then their numbers.
const DeviceBuffer& run_stages(const LoadedCascade& cascade, const BandTables& tables,
                               const DeviceBuffer& bands, const DeviceBuffer& sums,
                               DevicePiece& piece) {
  const CascadeModel& model = cascade.model;
  const BufferView nodes = bring_whole(piece, cascade.device.nodes);
  const BufferView trees = bring_whole(piece, cascade.device.trees);
  const BufferView stages = bring_whole(piece, cascade.device.stages);
  DeviceBuffer* from = &piece.scratch(tables.list_bytes());
  DeviceBuffer* to = &piece.scratch(tables.list_bytes());
  const auto window_size =
      static_cast<std::uint32_t>(model.window.width | model.window.height << 16);
  std::size_t stage = 0;
  for (const Round& round : kRounds) {
    std::size_t end = stage;
    while (end < model.stages.size() && model.stages[end].trees.begin < round.until_trees) ++end;
    if (end == stage) continue;
    const std::size_t batches = ceil_div(tables.windows, round.batch);
    const std::size_t groups =
        stage == 0 ? batches : std::min(ceil_div(batches, kWindowsPerSurvivor), kMaxLaterGroups);
    piece.zero(*to, sizeof(std::uint32_t));
    piece.launch({.kernel = "detect_stages",
                  .groups = groups,
                  .arguments = {sums, bands, *nodes.buffer, *trees.buffer, *stages.buffer, *from,
                                *to, word(tables.bands.size()), word(tables.windows),
                                word(round.batch), word(groups), word(stage), word(end),
                                window_size, word(tables.squares_at), word(tables.tilted_at)}});
    std::swap(from, to);
    stage = end;
  }
  return *from;
}

std::vector<std::uint32_t> fetch_list(const DeviceBuffer& list, std::size_t windows,
                                      DevicePiece& piece) {
  std::vector<std::uint32_t> words(1 + std::min(windows, kUsualCandidates));
  piece.read(std::as_writable_bytes(std::span(words)), list, 0);
  if (words[0] > windows) fail(ErrorCode::device_failure, "it kept more windows than it was given");
  const std::size_t fetched = words.size();
  words.resize(1 + std::size_t{words[0]});
  if (words.size() > fetched)
    piece.read(std::as_writable_bytes(std::span(words).subspan(fetched)), list,
               fetched * sizeof words[0]);
  words.erase(words.begin());
  return words;
}

}  // namespace

BandTables::BandTables(const CascadeModel& model, const Pyramid& pyramid,
                       std::span<const Band> given) {
  std::vector<Tap> taps;
  std::size_t across_at = 0;
  for (const Band& band : given) {
    const Level& level = pyramid.levels()[band.level];
    const std::size_t width = covered_by({0, level.columns}, level.step, model.window.width).end;
    const Range down = covered_by(band.rows, level.step, model.window.height);
    if (&band == given.data() || (&band - 1)->level != band.level) {
      across_at = taps.size();
      taps.insert(taps.end(), level.across.begin(), level.across.end());
    }
    bands.push_back({word(rows), word(lines), word(windows), word(entries), word(width),
                     word(down.size()), word(across_at), word(taps.size()), word(level.step),
                     word(level.columns)});
    const auto own_taps = std::span(level.down).subspan(down.begin, down.size());
    taps.insert(taps.end(), own_taps.begin(), own_taps.end());

    rows += down.size();
    lines += width + 1 + (model.has_tilted ? down.size() : 0);
    windows += band.rows.size() * level.columns;
    entries += (width + 1) * (down.size() + 1);
  }
  squares_at = model.is_lbp ? 0 : entries;
  tilted_at = model.has_tilted ? 2 * entries : 0;
  stored_bands = storage_with(std::as_bytes(std::span(bands)));
  stored_taps = storage_with(std::as_bytes(std::span(taps)));
}

std::shared_ptr<const BandTables> BandTables::of(const LoadedCascade& cascade,
                                                 const Pyramid& pyramid,
                                                 std::span<const Band> bands) {
  // A level's taps follow from the image's size and its own.
  std::vector<std::size_t> words = {static_cast<std::size_t>(pyramid.image().width),
                                    static_cast<std::size_t>(pyramid.image().height)};
  for (const Band& band : bands) {
    const Level& level = pyramid.levels()[band.level];
    words.insert(words.end(), {band.level, band.rows.begin, band.rows.end, level.across.size(),
                               level.down.size(), level.step, level.columns,
                               std::bit_cast<std::uint32_t>(level.scale)});
  }
  const std::string_view key(reinterpret_cast<const char*>(words.data()),
                             words.size() * sizeof words[0]);
  if (auto known = cascade.device.recent_tables->find(key)) return known;
  auto tables = std::make_shared<const BandTables>(cascade.model, pyramid, bands);
  cascade.device.recent_tables->keep(key, tables);
  return tables;
}

std::vector<Place> prefilter_on_device(const LoadedCascade& cascade, const BandTables& tables,
                                       std::span<const Band> bands, std::size_t image_width,
                                       DevicePiece& piece) {
  const BufferView table = bring_whole(piece, tables.stored_bands);
  DeviceBuffer& sums = piece.scratch(tables.sum_bytes());
  integrate(tables, *table.buffer, sums, image_width, piece);
  std::vector<Place> places;
  for (const std::uint32_t number :
       fetch_list(run_stages(cascade, tables, *table.buffer, sums, piece), tables.windows, piece)) {
    if (number >= tables.windows) fail(ErrorCode::device_failure, "it named a window that is none");
    const auto own =
        std::ranges::upper_bound(tables.bands, number, {}, &DeviceBand::first_window) - 1;
    const Band& band = bands[static_cast<std::size_t>(own - tables.bands.begin())];
    const std::uint32_t inside = number - own->first_window;
    places.push_back({word(band.level),
                      static_cast<std::uint16_t>(band.rows.begin + inside / own->columns),
                      static_cast<std::uint16_t>(inside % own->columns)});
  }
  return places;
}

}  // namespace inspan
