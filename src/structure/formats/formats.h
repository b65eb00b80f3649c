#pragma once

#include <memory>
#include <string_view>

#include "structure/ensemble.h"

// Errors give the cause but not the name. A trajectory refers to its bytes, which `owner` keeps.

namespace inspan {

std::shared_ptr<Ensemble> read_pdb(std::string_view text, std::size_t max_frames, Job& job);

bool is_mmcif(std::string_view text);
std::shared_ptr<Ensemble> read_mmcif(std::string_view text, std::size_t max_frames, Job& job);

bool is_xtc(std::string_view bytes);
std::shared_ptr<Ensemble> read_xtc(std::string_view bytes, std::shared_ptr<const void> owner,
                                   Job& job);

bool is_dcd(std::string_view bytes);
std::shared_ptr<Ensemble> read_dcd(std::string_view bytes, std::shared_ptr<const void> owner);

}  // namespace inspan
