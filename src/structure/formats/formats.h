#pragma once

#include <memory>
#include <string_view>

#include "structure/ensemble.h"

// Errors give the cause but not the name. A trajectory refers to its bytes, which `owner` keeps.

namespace inspan {

constexpr std::string_view kStructureFormats =
    "PDB, mmCIF, GRO, PSF, prmtop, XTC, TRR, DCD, AMBER's NetCDF and .npy";
constexpr double kAngstromsInNanometre = 10;
/// CHARMM's unit of time, in which a DCD file has its step.
constexpr double kPicosecondsInAkma = 0.04888821;

std::shared_ptr<Ensemble> read_pdb(std::string_view text, std::size_t max_frames, Job& job);

bool is_mmcif(std::string_view text);
std::shared_ptr<Ensemble> read_mmcif(std::string_view text, std::size_t max_frames, Job& job);

bool is_gro(std::string_view text);
std::shared_ptr<Ensemble> read_gro(std::string_view text, std::size_t max_frames, Job& job);

// These two have names and no frames.
bool is_psf(std::string_view text);
std::shared_ptr<Ensemble> read_psf(std::string_view text, Job& job);

bool is_prmtop(std::string_view text);
std::shared_ptr<Ensemble> read_prmtop(std::string_view text, Job& job);

bool is_trr(std::string_view bytes);
std::shared_ptr<Ensemble> read_trr(std::string_view bytes, std::shared_ptr<const void> owner,
                                   Job& job);

bool is_netcdf(std::string_view bytes);
std::shared_ptr<Ensemble> read_netcdf(std::string_view bytes, std::shared_ptr<const void> owner);

bool is_xtc(std::string_view bytes);
std::shared_ptr<Ensemble> read_xtc(std::string_view bytes, std::shared_ptr<const void> owner,
                                   Job& job);

std::string encode_xtc_frame(const Ensemble& ensemble, std::size_t frame,
                             std::span<const Vector3> points);

bool is_dcd(std::string_view bytes);
std::shared_ptr<Ensemble> read_dcd(std::string_view bytes, std::shared_ptr<const void> owner);

}  // namespace inspan
