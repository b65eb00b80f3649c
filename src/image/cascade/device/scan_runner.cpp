#include "image/cascade/device/scan_runner.h"

#include <algorithm>
#include <array>

#include "core/fail.h"

namespace inspan {
namespace {

constexpr std::size_t kLinesInGroup = 256;  // MOST_THREADS in scan.cl.
constexpr std::size_t kLargestPiece = 512 * kMebibyte;

/// The stages are launched in rounds, between which the survivors of all groups are compacted.
struct Round {
  std::size_t until_trees;  ///< It ends with the stage that reaches this tree.
  std::size_t batch;        ///< Windows for a group; at most MOST_WINDOWS.
};
constexpr std::array kRounds = {Round{40, 1024}, Round{300, 256}, Round{SIZE_MAX, 8}};

std::uint32_t word(std::size_t value) {
  return static_cast<std::uint32_t>(value);
}

}  // namespace

/// As scan.cl declares it.
struct DeviceBand {
  std::uint32_t first_row, first_line, first_window, first_entry;
  std::uint32_t width, height, across, down, step, columns;
};

/// Bands, with their places in the device's buffers.
struct ScanRunner::Piece {
  Piece(const ScanInput& input, std::span<const Band> given) {
    const CascadeModel& model = input.cascade.model;
    image_rows.begin = input.image.height();
    std::size_t across_at = 0;
    for (const Band& band : given) {
      const Level& level = input.pyramid.levels()[band.level];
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
      image_rows = {std::min<std::size_t>(image_rows.begin, own_taps.front().first),
                    std::max<std::size_t>(image_rows.end, own_taps.back().first + 2U)};
      rows += down.size();
      lines += width + 1 + (model.has_tilted ? down.size() : 0);
      windows += band.rows.size() * level.columns;
      entries += (width + 1) * (down.size() + 1);
    }
    squares_at = model.is_lbp ? 0 : entries;
    tilted_at = model.has_tilted ? 2 * entries : 0;
  }

  [[nodiscard]] std::size_t sum_bytes() const {
    return sizeof(std::uint32_t) * (std::max(squares_at, tilted_at) + entries);
  }
  [[nodiscard]] std::size_t list_bytes() const { return sizeof(std::uint32_t) * (windows + 1); }

  std::vector<DeviceBand> bands;
  std::vector<Tap> taps;
  Range image_rows;
  std::size_t rows = 0;
  std::size_t lines = 0;
  std::size_t windows = 0;
  std::size_t entries = 0;     ///< Of each integral.
  std::size_t squares_at = 0;  ///< 0 for none.
  std::size_t tilted_at = 0;
};

ScanRunner::ScanRunner(DeviceSlot& slot, const Program& program, ScanTask& task, Job& job)
    : slot_(slot),
      program_(program),
      task_(task),
      input_(task.input()),
      job_(job),
      workspace_(slot.borrow_workspace()),
      classifier_(input_.classifier(job)),
      nodes_(send(std::span(input_.cascade.device.nodes))),
      trees_(send(std::span(input_.cascade.device.trees))),
      stages_(send(std::span(input_.cascade.device.stages))) {}

ScanRunner::~ScanRunner() {
  if (std::uncaught_exceptions() > 0) return;  // The queue may be broken.
  job_.guard([&] { slot_.return_workspace(std::move(workspace_)); });
}

template <class Item>
ScanRunner::Held ScanRunner::send(std::span<const Item> items) {
  Held buffer = slot_.memory().acquire(items.size_bytes(), job_);
  const ProfileScope scope(job_.profiler(), "upload", slot_.id(), Activity::transfer,
                           items.size_bytes());
  workspace_.queue->upload(*buffer, std::as_bytes(items), 0);
  return buffer;
}

void ScanRunner::launch(const Launch& launch) {
  job_.checkpoint();
  const ProfileScope scope(job_.profiler(), launch.kernel, slot_.id());
  workspace_.queue->launch(program_, launch);
}

void ScanRunner::run(Range items) {
  std::vector<Hit> hits;
  if (const std::vector<Band> bands = task_.bands(items); !bands.empty()) scan(bands, hits);
  task_.deliver(hits);
}

void ScanRunner::scan(std::span<const Band> bands, std::vector<Hit>& hits) {
  if (std::optional<std::vector<Place>> candidates = try_to_prefilter(bands)) {
    const ProfileScope scope(job_.profiler(), "confirm");
    classifier_.confirm(*candidates, hits);
    task_.require_room_for(hits.size());
  } else if (bands.size() > 1) {
    scan(bands.first(bands.size() / 2), hits);
    scan(bands.subspan(bands.size() / 2), hits);
  } else if (const auto [level, rows] = bands[0]; rows.size() > 1) {
    const std::size_t middle = rows.begin + rows.size() / 2;
    scan(std::array{Band{level, {rows.begin, middle}}}, hits);
    scan(std::array{Band{level, {middle, rows.end}}}, hits);
  } else {
    fail(ErrorCode::out_of_memory, "it has too little free memory for even one row of windows");
  }
}

/// Whole if there is room, so that later pieces find their rows there.
void ScanRunner::send_image(Range rows) {
  if (image_ != nullptr && image_rows_.begin <= rows.begin && rows.end <= image_rows_.end) return;
  const PaddedGrey& image = input_.image;
  if (image.width() * image.height() < slot_.memory_budget() / 16) rows = {0, image.height() + 1};
  image_ = nullptr;
  image_ = send(std::span(image.row(rows.begin), rows.size() * image.width() + 1));
  image_rows_ = rows;
}

std::optional<std::vector<Place>> ScanRunner::try_to_prefilter(std::span<const Band> bands) {
  const Piece piece(input_, bands);
  const std::size_t bytes =
      piece.sum_bytes() + 2 * piece.list_bytes() + piece.image_rows.size() * input_.image.width();
  if (bytes > std::min({slot_.memory_budget(), slot_.device().max_buffer_bytes(), kLargestPiece})) {
    return std::nullopt;
  }
  std::vector<std::uint32_t> numbers;
  try {
    send_image(piece.image_rows);
    const Held table = send(std::span(piece.bands));
    const Held sums = slot_.memory().acquire(piece.sum_bytes(), job_);
    integrate(piece, *table, *sums);
    numbers = run_stages(piece, *table, *sums);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    image_ = nullptr;
    return std::nullopt;
  }

  std::vector<Place> places;
  places.reserve(numbers.size());
  for (const std::uint32_t number : numbers) {
    if (number >= piece.windows) fail(ErrorCode::device_failure, "it named a window that is none");
    const auto own =
        std::ranges::upper_bound(piece.bands, number, {}, &DeviceBand::first_window) - 1;
    const Band& band = bands[static_cast<std::size_t>(own - piece.bands.begin())];
    const std::uint32_t inside = number - own->first_window;
    places.push_back({word(band.level),
                      static_cast<std::uint16_t>(band.rows.begin + inside / own->columns),
                      static_cast<std::uint16_t>(inside % own->columns)});
  }
  return places;
}

void ScanRunner::integrate(const Piece& piece, const DeviceBuffer& bands, DeviceBuffer& sums) {
  const Held taps = send(std::span(piece.taps));
  const std::uint32_t count = word(piece.bands.size());
  launch({.kernel = "detect_rows",
          .groups = piece.rows,
          .group_size = 64,
          .arguments = {*image_, *taps, bands, sums, count, word(input_.image.width()),
                        word(image_rows_.begin), word(piece.squares_at)}});
  const std::size_t groups = ceil_div(piece.lines, kLinesInGroup);
  for (std::uint32_t is_left = 0; piece.tilted_at != 0 && is_left < 2; ++is_left) {
    launch({.kernel = "detect_diagonals",
            .groups = groups,
            .arguments = {bands, sums, count, word(piece.lines), word(piece.tilted_at), is_left}});
  }
  launch({.kernel = "detect_columns",
          .groups = groups,
          .arguments = {bands, sums, count, word(piece.lines), word(piece.squares_at)}});
}

std::vector<std::uint32_t> ScanRunner::run_stages(const Piece& piece, const DeviceBuffer& bands,
                                                  const DeviceBuffer& sums) {
  const CascadeModel& model = input_.cascade.model;
  Held from = slot_.memory().acquire(piece.list_bytes(), job_);
  Held to = slot_.memory().acquire(piece.list_bytes(), job_);
  const auto receive = [&](std::span<std::uint32_t> words, std::size_t first) {
    const ProfileScope scope(job_.profiler(), "download", slot_.id(), Activity::transfer,
                             words.size_bytes());
    workspace_.queue->download(std::as_writable_bytes(words), *from, first * sizeof words[0]);
  };
  const auto window_size =
      static_cast<std::uint32_t>(model.window.width | model.window.height << 16);
  std::uint32_t count = word(piece.windows);
  std::size_t stage = 0;
  for (const Round& round : kRounds) {
    std::size_t end = stage;
    while (end < model.stages.size() && model.stages[end].trees.begin < round.until_trees) ++end;
    if (end == stage || count == 0) continue;
    workspace_.queue->zero(*to, sizeof count);
    launch({.kernel = "detect_stages",
            .groups = ceil_div(count, round.batch),
            .arguments = {sums, bands, *nodes_, *trees_, *stages_, *from, *to,
                          word(piece.bands.size()), count, word(round.batch), word(stage),
                          word(end), window_size, word(piece.squares_at), word(piece.tilted_at)}});
    std::swap(from, to);
    const std::uint32_t before = count;
    receive({&count, 1}, 0);
    if (count > before) fail(ErrorCode::device_failure, "it kept more windows than it was given");
    stage = end;
  }
  std::vector<std::uint32_t> numbers(count);
  if (count > 0) receive(numbers, 1);
  return numbers;
}

}  // namespace inspan
