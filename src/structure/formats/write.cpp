#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numbers>

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/text.h"
#include "io/byte_reader.h"
#include "io/npy.h"
#include "structure/formats/files.h"
#include "structure/formats/formats.h"

namespace inspan {
namespace {

struct Frame {
  const Ensemble& ensemble;
  std::size_t number;
  std::vector<Vector3> points;

  [[nodiscard]] bool is_last() const { return number + 1 == ensemble.frames; }

  [[nodiscard]] bool is_superposed_in_box() const {
    return ensemble.is_superposed && ensemble.box(0);
  }

  [[nodiscard]] const Topology& atoms() const {
    if (const Topology* own = ensemble.topology(number)) return *own;
    fail(ErrorCode::invalid_argument,
         "the atoms have no names; give a topology, or write .xtc, .dcd or .npy");
  }

  void require_same_atoms() const {
    if (points.size() == ensemble.atoms(0)) return;
    fail(ErrorCode::invalid_argument, "the models have {} and {} atoms; write .pdb or .cif",
         ensemble.atoms(0), points.size());
  }
};

const char* record_of(const Atom& atom) {
  return atom.is_hetero ? "HETATM" : "ATOM";
}

/// The reader names the later chains of one letter A_2, A_3 and so on, and some by their segment.
std::string_view pdb_chain(const Atom& atom) {
  const std::string_view name =
      std::string_view(atom.chain).substr(0, atom.chain.size() > 1 ? atom.chain.rfind('_') : 1);
  return name.size() > 1 && name == atom.segment ? std::string_view() : name;
}

std::string pdb_heading(const Frame& frame) {
  std::string text = frame.number == 0 && frame.is_superposed_in_box()
                         ? fmt::format("TITLE     {}\n", kSuperposedTitle)
                         : "";
  if (const std::optional<PeriodicBox> box = frame.ensemble.box(frame.number)) {
    const auto [a, b, c, alpha, beta, gamma] = box->cell();
    text += fmt::format("CRYST1{:9.3f}{:9.3f}{:9.3f}{:7.2f}{:7.2f}{:7.2f} P 1           1\n", a, b,
                        c, alpha, beta, gamma);
  }
  return text + (frame.ensemble.frames > 1 ? fmt::format("MODEL {:8}\n", frame.number + 1) : "");
}

std::string as_pdb(const Frame& frame) {
  const Topology& atoms = frame.atoms();
  std::string text = pdb_heading(frame);
  for (std::size_t at = 0; at < atoms.size(); ++at) {
    const Atom& atom = atoms[at];
    const auto [x, y, z] = frame.points[at];
    const bool is_indented = atom.name.size() < 4 && atom.element.size() < 2;
    // As GROMACS does, for a box of over 9,999 waters.
    const std::int32_t residue =
        atom.is_polymer() ? atom.residue_number : atom.residue_number % 10000;
    const std::string line = fmt::format(
        "{:6}{:5} {:4} {:>3}{:>{}}{:4}{}   {:8.3f}{:8.3f}{:8.3f}{:6.2f}{:6.2f}      {:4}{:>2}\n",
        record_of(atom), (at + 1) % 100000, (is_indented ? " " : "") + atom.name, atom.residue_name,
        pdb_chain(atom), atom.residue_name.size() == 4 ? 1 : 2, residue, atom.insertion, x, y, z,
        std::clamp(atom.occupancy, -99.99F, 999.99F), std::clamp(atom.b_factor, -99.99F, 999.99F),
        atom.segment, atom.element);
    if (line.size() != 79 || line.find_first_of("\r\n") != 78) {
      fail(ErrorCode::invalid_argument, "atom {} does not fit PDB's columns; write .cif", at);
    }
    text += line;
    if (at + 1 == atoms.size() || atoms[at + 1].chain != atom.chain) text += "TER\n";
  }
  return text + (frame.ensemble.frames > 1 ? "ENDMDL\n" : "") + (frame.is_last() ? "END\n" : "");
}

std::string cif_word(const std::string& text) {
  if (text.empty()) return ".";
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  if (std::ranges::all_of(text, is_plain)) return text;
  if (text.find_first_of("\"\r\n") == std::string::npos) return '"' + text + '"';
  if (text.find_first_of("'\r\n") == std::string::npos) return '\'' + text + '\'';
  fail(ErrorCode::invalid_argument, "mmCIF cannot hold the name {}", quote(text));
}

std::string as_mmcif(const Frame& frame) {
  const Topology& atoms = frame.atoms();
  std::string text;
  if (frame.number == 0) {
    text = "data_superposed\n";
    if (frame.is_superposed_in_box()) text += fmt::format("# {}\n", kSuperposedTitle);
    if (const std::optional<PeriodicBox> box = frame.ensemble.box(0)) {
      const auto [a, b, c, alpha, beta, gamma] = box->cell();
      text += fmt::format(
          "_cell.length_a {:.3f}\n_cell.length_b {:.3f}\n_cell.length_c {:.3f}\n_cell.angle_alpha "
          "{:.2f}\n_cell.angle_beta {:.2f}\n_cell.angle_gamma {:.2f}\n",
          a, b, c, alpha, beta, gamma);
    }
    text += "loop_\n";
    for (const char* column :
         {"group_PDB", "id", "type_symbol", "label_atom_id", "label_alt_id", "label_comp_id",
          "label_asym_id", "label_seq_id", "pdbx_PDB_ins_code", "Cartn_x", "Cartn_y", "Cartn_z",
          "occupancy", "B_iso_or_equiv", "auth_seq_id", "auth_asym_id", "pdbx_PDB_model_num"}) {
      text += fmt::format("_atom_site.{}\n", column);
    }
  }
  for (std::size_t at = 0; at < atoms.size(); ++at) {
    const Atom& atom = atoms[at];
    const auto [x, y, z] = frame.points[at];

    const std::string chain = cif_word(atom.chain);
    fmt::format_to(std::back_inserter(text),
                   "{} {} {} {} . {} {} {} {} {:.3f} {:.3f} {:.3f} {:.2f} {:.2f} {} {} {}\n",
                   record_of(atom), frame.number * frame.ensemble.atoms(0) + at + 1,
                   cif_word(atom.element), cif_word(atom.name), cif_word(atom.residue_name), chain,
                   atom.is_polymer() ? std::to_string(atom.residue + 1) : ".",
                   atom.insertion == ' ' ? "?" : cif_word({atom.insertion}), x, y, z,
                   atom.occupancy, atom.b_factor, atom.residue_number, chain, frame.number + 1);
  }
  return text;
}

void append_record(std::string& bytes, std::string_view contents) {
  append_little_endian(bytes, contents.size(), 4);
  bytes += contents;
  append_little_endian(bytes, contents.size(), 4);
}

/// DCD has times as whole multiples of a step. This gives the step in picoseconds, the first
/// frame's multiple and that between frames, if the times fit such.
std::optional<std::tuple<double, std::size_t, std::size_t>> dcd_steps(const Ensemble& ensemble) {
  const std::size_t last = ensemble.frames - 1;
  const double first = ensemble.time(0).value_or(NAN);
  const double interval = (ensemble.time(last).value_or(NAN) - first) / static_cast<double>(last);
  if (std::isnan(interval) || interval <= 0 || first < 0) return std::nullopt;
  const auto is_near = [&](double time, double other) {
    return std::abs(time - other) <= 1e-4 * interval + 3e-7 * other;
  };
  for (std::size_t frame = 0; frame < last; ++frame) {
    if (!is_near(ensemble.time(frame).value_or(NAN), first + interval * static_cast<double>(frame)))
      return std::nullopt;
  }
  for (std::size_t between = 1; between <= 10000; ++between) {
    const double step = interval / static_cast<double>(between);
    const double before = std::rint(first / step);
    if (is_near(before * step, first) && before < 1e9)
      return std::tuple(step, static_cast<std::size_t>(before), between);
  }
  return std::nullopt;
}

std::string dcd_header(const Ensemble& ensemble, std::size_t atoms) {
  std::array<std::size_t, 20> controls = {ensemble.frames, 0, 1, ensemble.frames};
  controls[10] = ensemble.box(0) ? 1 : 0;
  double step = kPicosecondsInAkma;  // A placeholder.
  if (const auto steps = dcd_steps(ensemble)) std::tie(step, controls[1], controls[2]) = *steps;
  controls[9] = std::bit_cast<std::uint32_t>(static_cast<float>(step / kPicosecondsInAkma));
  controls[19] = 24;  // CHARMM's version.
  std::string first = "CORD";
  for (const std::size_t control : controls) append_little_endian(first, control, 4);
  std::string title;
  append_little_endian(title, 1, 4);
  std::string count;
  append_little_endian(count, atoms, 4);
  std::string bytes;
  for (const std::string& record :
       {first,
        title +
            fmt::format("{:80}", ensemble.is_superposed ? kSuperposedTitle : "Written by inspan"),
        count})
    append_record(bytes, record);
  return bytes;
}

std::string as_dcd(const Frame& frame) {
  frame.require_same_atoms();
  std::string bytes = frame.number == 0 ? dcd_header(frame.ensemble, frame.points.size()) : "";
  if (frame.ensemble.box(0)) {
    const std::optional<PeriodicBox> box = frame.ensemble.box(frame.number);
    const auto [a, b, c, alpha, beta, gamma] =
        box ? box->cell() : std::array<double, 6>{0, 0, 0, 90, 90, 90};
    const auto cosine = [](double degrees) {
      return std::sin((90 - degrees) * std::numbers::pi / 180);
    };
    const std::array cell = {a, cosine(gamma), b, cosine(beta), cosine(alpha), c};  // As NAMD does.
    append_record(bytes, as_text(std::as_bytes(std::span(cell))));
  }
  for (const auto axis : {&Vector3::x, &Vector3::y, &Vector3::z}) {
    std::vector<float> numbers(frame.points.size());
    std::ranges::transform(frame.points, numbers.begin(),
                           [&](const Vector3& point) { return static_cast<float>(point.*axis); });
    append_record(bytes, as_text(std::as_bytes(std::span(numbers))));
  }
  return bytes;
}

std::string as_xtc(const Frame& frame) {
  frame.require_same_atoms();
  return encode_xtc_frame(frame.ensemble, frame.number, frame.points);
}

std::string as_npy(const Frame& frame) {
  frame.require_same_atoms();
  std::string bytes =
      frame.number == 0
          ? npy_header(DType::float32, {frame.ensemble.frames, frame.points.size(), 3})
          : "";
  const std::vector<float> numbers = flattened(frame.points);
  return bytes += as_text(std::as_bytes(std::span(numbers)));
}

using Encoder = std::string (*)(const Frame&);

Encoder encoder_for(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  if (extension == ".pdb") return as_pdb;
  if (extension == ".cif") return as_mmcif;
  if (extension == ".xtc") return as_xtc;
  if (extension == ".dcd") return as_dcd;
  if (extension == ".npy") return as_npy;
  fail(ErrorCode::invalid_argument,
       "cannot write {}: a structure's extension must be .pdb, .cif, .xtc, .dcd or .npy",
       quote(file.native()));
}

}  // namespace

void require_structure_extension(const std::filesystem::path& file) {
  encoder_for(file);
}

void write_structure(const Ensemble& ensemble, const std::filesystem::path& name, StagedFile& file,
                     Job& job) {
  const ProfileScope scope(job.profiler(), "write");
  const Encoder encode = encoder_for(name);
  const std::size_t grain = ceil_div(16384, ensemble.atoms(0));
  const std::size_t at_once = 4 * grain * static_cast<std::size_t>(job.threads());
  job.begin_stage("write", ensemble.frames);
  for (std::size_t first = 0; first < ensemble.frames; first += at_once) {
    const std::size_t count = std::min(at_once, ensemble.frames - first);
    std::vector<std::string> parts(ceil_div(count, grain));
    job.parallel_for(count, grain, [&](Range range) {
      for (std::size_t frame = first + range.begin; frame < first + range.end; ++frame) {
        try {
          parts[range.begin / grain] += encode({ensemble, frame, ensemble.points(frame)});
        } catch (const Error& error) {
          fail(error.code(), "cannot write {}: {}", quote(name.native()), error.what());
        }
      }
    });
    for (const std::string& part : parts) file.append(part);
    job.advance(count);
  }
  job.require_whole_files();
  file.finish();
}

void Structure::write(const std::filesystem::path& path) const {
  Job job;
  require_structure_extension(path);
  require_writable(path);
  StagedFile file(path);
  write_structure(*source_->open(job), path, file, job);
  file.publish();
}

}  // namespace inspan
