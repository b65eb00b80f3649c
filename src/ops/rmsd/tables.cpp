#include "ops/rmsd/tables.h"

#include <fmt/format.h>

#include "core/memory/buffer.h"
#include "io/text_cell.h"

namespace inspan {
namespace {

template <class Number>
void add_columns(const std::optional<Array>& table, const std::vector<std::string>& names,
                 LabelledArray& labelled) {
  for (std::size_t at = 0; table && at < names.size(); ++at) {
    labelled.labels.push_back(
        {names[at], [numbers = *table, at, width = names.size()](std::size_t row) {
           return fmt::to_string(numbers.values<Number>()[row * width + at]);
         }});
  }
}

LabelledArray beside_frames(LabelledArray labelled, const RmsdResult& result) {
  add_columns<std::int32_t>(result.indices, {"first", "second"}, labelled);
  add_columns<std::int32_t>(result.frame_numbers, {"frame"}, labelled);
  add_columns<double>(result.times, {"time_ps"}, labelled);
  add_columns<double>(result.pair_times, {"first_time_ps", "second_time_ps"}, labelled);
  return labelled;
}

}  // namespace

void add_frame_labels(const Pairing& pairing, bool by_pairs, RmsdResult& result) {
  if (result.rmsd.ndim() != 1) return;
  const std::size_t count = pairing.pairs.size();
  const auto table_of = [&]<class Number>(const std::vector<Number>& of_frames) {
    Buffer<Number> cells((by_pairs ? 2 : 1) * count);
    Number* next = cells.data();
    for (const auto [fixed, moving] : pairing.pairs) {
      if (by_pairs) *next++ = of_frames[fixed];
      *next++ = of_frames[moving];
    }
    return std::move(cells).into_array(by_pairs ? Shape{count, 2} : Shape{count});
  };
  std::vector<std::int32_t> numbers(pairing.columns().end);
  std::vector<double> times(numbers.size());
  bool has_times = true;
  for (std::size_t frame = by_pairs ? 0 : pairing.columns().begin; frame < numbers.size();
       ++frame) {
    const Ensemble& ensemble = pairing.ensemble_of(frame);
    numbers[frame] = static_cast<std::int32_t>(ensemble.number(pairing.own_number(frame)));
    if (!has_times) continue;
    times[frame] = decimal_time(ensemble, pairing.own_number(frame)).value_or(NAN);
    has_times = !std::isnan(times[frame]);
  }
  (by_pairs ? result.indices : result.frame_numbers) = table_of(numbers);
  if (has_times) (by_pairs ? result.pair_times : result.times) = table_of(times);
}

std::vector<MeasuredAtom> atoms_of(const ChosenAtoms& chosen) {
  const Topology* all = chosen.ensemble().topology(chosen.frames().begin);
  const Atom nameless;
  std::vector<MeasuredAtom> atoms;
  for (const std::uint32_t index : chosen.in(chosen.frames().begin)) {
    const Atom& atom = all != nullptr ? (*all)[index] : nameless;
    atoms.push_back({index, atom.chain, atom.segment, atom.residue_name, atom.residue_number,
                     std::string(atom.insertion == ' ' ? 0 : 1, atom.insertion), atom.name});
  }
  return atoms;
}

LabelledArray rotation_table(const RmsdResult& result) {
  return beside_frames(
      {result.rotations, {"r11", "r12", "r13", "r21", "r22", "r23", "r31", "r32", "r33"}}, result);
}

LabelledArray translation_table(const RmsdResult& result) {
  return beside_frames({result.translations, {"x", "y", "z"}}, result);
}

LabelledArray rmsf_table(const RmsdResult& result) {
  const auto atoms = std::make_shared<const std::vector<MeasuredAtom>>(
      result.rmsf_atoms.value_or(std::vector<MeasuredAtom>()));
  LabelledArray table{result.rmsf, {"rmsf"}};
  const auto add = [&]<class Field>(const char* name, Field MeasuredAtom::* field) {
    table.labels.push_back({name, [=](std::size_t row) {
                              if constexpr (std::is_integral_v<Field>) {
                                return std::to_string((*atoms)[row].*field);
                              } else {
                                return text_cell((*atoms)[row].*field);
                              }
                            }});
  };
  add("index", &MeasuredAtom::index);
  if (atoms->empty() || atoms->front().name.empty()) return table;
  add("chain", &MeasuredAtom::chain);
  add("segment", &MeasuredAtom::segment);
  add("residue_name", &MeasuredAtom::residue_name);
  add("residue_number", &MeasuredAtom::residue_number);
  add("insertion", &MeasuredAtom::insertion);
  add("name", &MeasuredAtom::name);
  return table;
}

}  // namespace inspan
