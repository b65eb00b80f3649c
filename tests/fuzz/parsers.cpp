#include "fuzz/parsers.h"

#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "array/plan/context.h"
#include "array/text/parser.h"
#include "core/fail.h"
#include "core/hash.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "image/formats/orientation.h"
#include "inspan/inspan.h"
#include "io/gzip.h"
#include "io/npy.h"
#include "io/pair_table.h"
#include "neural/onnx_file.h"
#include "ops/catalog.h"
#include "ops/plates/decoding.h"
#include "ops/trend/documents.h"
#include "remote/answer.h"
#include "schedule/tokens/config.h"
#include "service/routes/tensors.h"
#include "service/worker_request.h"
#include "structure/formats/formats.h"
#include "structure/index/index_reader.h"
#include "structure/selection.h"
#include "terrain/attribute_columns.h"
#include "terrain/formats/documents.h"
#include "terrain/formats/files.h"
#include "terrain/formats/las/las_header.h"
#include "terrain/formats/vector/vector_file.h"

namespace inspan {
namespace {

using Text = std::string_view;

const RunOptions kOnOneCore = {.devices = "cpu", .threads = 1};

template <class Call>
void unless_refused(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    // A server's bad answer is an io_failure.
    const ErrorCode code = error.code();
    if (!is_callers_fault(code) && code != ErrorCode::cancelled && code != ErrorCode::io_failure)
      throw;
  }
}

void read_image_bytes(Text bytes, Job& job) {
  load_image(bytes, "image", job);
}

/// With its checksums made right, as hardly any change would get past them.
void read_png(Text bytes, Job& job) {
  std::string file(bytes);
  auto* data = reinterpret_cast<Bytef*>(file.data());
  for (std::size_t at = 8, length = 0; at + 12 <= file.size(); at += length + 12) {
    length = 0;
    for (std::size_t byte = 0; byte < 4; ++byte) length = length << 8U | data[at + byte];
    if (at + length + 12 > file.size()) break;
    const uLong sum = crc32_z(0, data + at + 4, length + 4);
    for (std::size_t byte = 0; byte < 4; ++byte)
      data[at + length + 11 - byte] = static_cast<Bytef>(sum >> (8 * byte));
  }
  read_image_bytes(file, job);
}

/// The same, for its first segment.
void read_index(Text bytes, Job& /*job*/) {
  using namespace index_format;
  std::string file(bytes);
  SegmentHeader segment;
  if (file.size() >= sizeof(Header) + sizeof segment) {
    const Text rest = Text(file).substr(sizeof(Header));
    std::memcpy(&segment, &file[sizeof(Header)], sizeof segment);
    if (const std::size_t end = Offsets(segment, kVersion).postings; end <= rest.size()) {
      segment.checksum = checksum_of(rest.substr(4, end - 4));
      std::memcpy(&file[sizeof(Header)], &segment, sizeof segment);
    }
  }
  const StructureIndex index = StructureIndex::from_bytes(file);
  if (index.entries() == 0) return;
  std::vector<double> query;
  for (const Vector3& point : index.reader().chain(0).points)
    query.insert(query.end(), {point.x, point.y, point.z});
  search(Structure::coordinates(Array::copy(query, {query.size() / 3, 3})), index, {}, kOnOneCore);
}

void read_frames(const EnsemblePtr& ensemble, Job& job) {
  for (std::size_t frame = 0; frame < std::min<std::size_t>(ensemble->frames, 4); ++frame) {
    static_cast<void>(ensemble->box(frame));
    static_cast<void>(decimal_time(*ensemble, frame));
    const AtomIndices some = {static_cast<std::uint32_t>(ensemble->atoms(frame) / 2)};
    static_cast<void>(ensemble->points(frame, &some));
    static_cast<void>(ensemble->points(frame));
  }
  array_of(*ensemble, "ca", job);
}

void read_selection(Text text, Job& job) {
  static const EnsemblePtr atoms = read_pdb(
      "ATOM      1  N   ALA A   1       0.000   0.000   0.000\n"
      "ATOM      2  CA  ALA A   1       1.400   0.000   0.000\n"
      "HETATM    3  O   HOH B   2       5.000   0.000   0.000\n",
      1, job);
  static_cast<void>(Selection(text).in(*atoms, 0));
}

void read_expression(Text text, Job& job) {
  const lazy::JobContext context(job);
  const Expr ramp = arange(-4, 5).reshape({3, 3});
  const Expr result = lazy::parse(text, {{"i", ramp}, {"f", ramp * 0.7}, {"m", ramp > 0}});
  if (result.size() < 10'000) static_cast<void>(result.eval());
}

void read_cascade(Text xml, Job& /*job*/) {
  static const Array image = arange(40 * 40).astype(DType::uint8).reshape({40, 40}).eval();
  detect(image, {.cascade = Cascade::parse(xml)}, kOnOneCore);
}

void read_trend_documents(Text text, Job& /*job*/) {
  unless_refused([&] { read_model(text); });
  if (text.starts_with(kSumsOpening))
    trend(terrain_of_bytes(text, "sums"), {.degree = {1}}, kOnOneCore);
}

void read_points_and_attributes(Text bytes, Job& job) {
  const SourcePtr source = terrain_of_bytes(bytes, "points").source()->open({}, job);
  array_of(*source, job);
  static_cast<void>(AttributeColumns(*source, job));
}

/// Compressed points are LASzip's to read.
void read_las(Text bytes, Job& job) {
  if (bytes.starts_with(kLasMagic) && !LasHeader(bytes).is_compressed)
    read_points_and_attributes(bytes, job);
}

/// The first line is the content type. It is taken as a call, and as an answer.
void read_form(Text text, Job& /*job*/) {
  const Text type = take_line(text);
  const Form form = parse_form(type, std::string(text));
  unless_refused([&] { CallOptions(hough_operation(), form); });
  for (const Operation* operation : {&hough_operation(), &detect_operation(), &search_operation()})
    unless_refused([&] { read_answer(*operation, form); });
}

/// Binary tensors follow a zero.
void read_tensors(Text text, Job& /*job*/) {
  std::string body(text);
  const std::size_t json_bytes = std::min(body.find('\0'), body.size());
  body.erase(json_bytes, 1);
  for (const Operation* operation : {&hough_operation(), &eval_operation(), &rmsd_operation()})
    unless_refused([&] { InferenceRequest(*operation, body, json_bytes); });
}

void read_parameters(Text text, Job& /*job*/) {
  using Kind = Parameter::Kind;
  for (const Kind kind :
       {Kind::flag, Kind::integer, Kind::real, Kind::size, Kind::box, Kind::integers, Kind::reals})
    unless_refused([&] { return Parameter{"any", kind, "", {}, -9, 99}.parse(text); });
  unless_refused([&] { Policy::parse(text); });
  unless_refused([&] { return PlateFormats(text).min_signs(); });
  percent_decoded(text);
}

}  // namespace

const std::map<std::string, Parser>& parsers() {
  static const std::map<std::string, Parser> all = {
      {"png", read_png},
      {"bmp", read_image_bytes},
      {"pnm", read_image_bytes},
      {"tiff", read_image_bytes},
      {"webp", read_image_bytes},
      {"onnx", [](Text bytes, Job&) { has_external_data(without_shapes(bytes)); }},
      {"exif", [](Text bytes, Job&) { exif_orientation(bytes); }},
      {"npy", [](Text bytes, Job&) { decode_npy(bytes); }},
      {"gzip", [](Text bytes, Job& job) { gunzip(bytes, 1U << 20U, job); }},
      {"pairs", [](Text bytes, Job&) { load_pair_table(bytes, "pairs"); }},
      {"points", read_points_and_attributes},
      {"las", read_las},
      {"geojson", [](Text bytes, Job&) { check_geojson(bytes); }},
      {"pdb", [](Text bytes, Job& job) { read_frames(read_pdb(bytes, SIZE_MAX, job), job); }},
      {"mmcif", [](Text bytes, Job& job) { read_frames(read_mmcif(bytes, SIZE_MAX, job), job); }},
      {"xtc",
       [](Text bytes, Job& job) {
         if (is_xtc(bytes)) read_frames(read_xtc(bytes, nullptr, job), job);
       }},
      {"dcd",
       [](Text bytes, Job& job) {
         if (is_dcd(bytes)) read_frames(read_dcd(bytes, nullptr), job);
       }},
      {"trr", [](Text bytes, Job& job) { read_frames(read_trr(bytes, nullptr, job), job); }},
      {"netcdf",
       [](Text bytes, Job& job) {
         if (is_netcdf(bytes)) read_frames(read_netcdf(bytes, nullptr), job);
       }},
      {"gro",
       [](Text bytes, Job& job) {
         if (is_gro(bytes)) read_frames(read_gro(bytes, SIZE_MAX, job), job);
       }},
      {"psf", [](Text bytes, Job& job) { read_psf(bytes, job); }},
      {"prmtop", [](Text bytes, Job& job) { read_prmtop(bytes, job); }},
      {"index", read_index},
      {"selection", read_selection},
      {"expression", read_expression},
      {"cascade", read_cascade},
      {"trend", read_trend_documents},
      {"form", read_form},
      {"tensors", read_tensors},
      {"kernel", [](Text json, Job&) { const Kernel kernel(kernel_from_json(json)); }},
      {"config", [](Text toml, Job&) { SharingConfig::parse(toml, "render-07"); }},
      {"parameters", read_parameters},
  };
  return all;
}

void feed(Parser parser, Text bytes) {
  // Valid input may ask for hours of work, which is called off at its first report of progress.
  RunOptions options = kOnOneCore;
  options.on_progress = [](const Progress& progress) {
    if (progress.fraction < 1) throw Error(ErrorCode::cancelled, "too long");
  };
  Job job(options);
  unless_refused([&] { parser(bytes, job); });
}

}  // namespace inspan
