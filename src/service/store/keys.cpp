#include "service/store/keys.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "core/fail.h"
#include "core/text.h"
#include "remote/form.h"
#include "service/log.h"

namespace inspan {

std::string sha256(const Pieces& pieces) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::array<unsigned char, 32> digest{};
  bool works = state != nullptr && EVP_DigestInit_ex(state.get(), EVP_sha256(), nullptr) == 1;
  for (const Bytes& piece : pieces)
    works = works && EVP_DigestUpdate(state.get(), piece.view.begin(), piece.view.size()) == 1;
  if (!works || EVP_DigestFinal_ex(state.get(), digest.data(), nullptr) != 1)
    fail(ErrorCode::internal, "OpenSSL gives no SHA-256");
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string add_key(Database& database, const std::string& client) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-.@").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (client.empty() || client.size() > 64 || !std::ranges::all_of(client, is_plain)) {
    fail(ErrorCode::invalid_argument,
         "{} cannot name a client: use up to 64 letters, digits and _ - . @", quote(client));
  }
  std::string key = "inspan_" + random_hex(64);
  if (database
          .run("INSERT OR IGNORE INTO keys VALUES (?, ?, ?) RETURNING client",
               {client, sha256({key}), unix_seconds()})
          .empty()) {
    fail(ErrorCode::conflict, "{} has a key; remove it first", quote(client));
  }
  return key;
}

void remove_key(Database& database, const std::string& client) {
  if (database.run("DELETE FROM keys WHERE client = ? RETURNING client", {client}).empty()) {
    fail(ErrorCode::not_found, "{} has no key", quote(client));
  }
}

std::map<std::string, std::string> clients_with_keys(Database& database) {
  std::map<std::string, std::string> clients;
  for (const Database::Row& row : database.run("SELECT sha256, client FROM keys"))
    clients[row.text(0)] = row.text(1);
  return clients;
}

}  // namespace inspan
