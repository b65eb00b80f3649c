#pragma once

#include <filesystem>
#include <string>

namespace inspan {

/// A certificate that the server signs itself, in its state folder.
struct OwnCertificate {
  /// Makes it unless it is there.
  explicit OwnCertificate(const std::filesystem::path& state);

  std::filesystem::path certificate;
  std::filesystem::path private_key;
};

/// "sha256//" and the base64 of that hash of the certificate's public key, as curl takes it.
std::string pin_of(const std::filesystem::path& certificate);

}  // namespace inspan
