#pragma once

/// Marks what the shared library exports; everything else in it is hidden.
#define INSPAN_API __attribute__((visibility("default")))

namespace inspan {

/// The release, as "major.minor.patch".
INSPAN_API const char* version() noexcept;

}  // namespace inspan
