#include "service/store/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "core/fail.h"
#include "core/hash.h"
#include "core/text.h"
#include "remote/form.h"
#include "service/log.h"

namespace inspan {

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
