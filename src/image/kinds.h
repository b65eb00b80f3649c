#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "schema/data_kind.h"

namespace inspan {

struct Output;

class StagedFolder;

/// An Array.

extern const DataKind kImage;
/// A vector of them.
extern const DataKind kImages;
/// An Array of any type and shape, from a .npy file or an image.
extern const DataKind kArray;
/// NamedArrays. Bytes that spell a number are that number. Any that the arguments already have are
/// kept.
extern const DataKind kNamedArrays;

Array load_image(const Source& source, Job& job);

/// An image, a .npy file, or a table with a row for each index of the first axis.
std::string encode_array(const Array& array, const std::filesystem::path& path);

/// As PREFIX000.png and so on.
void add_images(StagedFolder& folder, std::string_view prefix, const std::vector<Array>& images,
                std::string_view profile = {});

/// The kind that writes the output as a file: for a table or a value, kArray. Null if none does.
const DataKind* file_kind_of(const Output& output);

}  // namespace inspan
