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
namespace {

std::string new_key() {
  return "inspan_" + random_hex(64);
}

const Database::Row& row_of(const std::string& name, const std::vector<Database::Row>& found) {
  if (found.empty()) fail(ErrorCode::not_found, "{} has no key", quote(name));
  return found[0];
}

}  // namespace

std::string add_key(Database& database, const std::string& name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-.@").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (name.empty() || name.size() > 64 || !std::ranges::all_of(name, is_plain)) {
    fail(ErrorCode::invalid_argument,
         "{} cannot name a client: use up to 64 letters, digits and _ - . @", quote(name));
  }
  std::string key = new_key();
  if (database
          .run("INSERT OR IGNORE INTO keys VALUES (?, ?, ?, ?) RETURNING name",
               {name, sha256({key}), unix_seconds(), name + "#" + random_hex(12)})
          .empty()) {
    fail(ErrorCode::conflict, "{0} has a key; 'inspan keys replace {1}' gives it another",
         quote(name), name);
  }
  return key;
}

std::string replace_key(Database& database, const std::string& name) {
  std::string key = new_key();
  row_of(name, database.insist("UPDATE keys SET sha256 = ? WHERE name = ? RETURNING name",
                               {sha256({key}), name}));
  return key;
}

void remove_key(Database& database, const std::string& name) {
  row_of(name, database.insist("DELETE FROM keys WHERE name = ? RETURNING name", {name}));
}

std::string client_of_key(Database& database, const std::string& name) {
  return row_of(name, database.run("SELECT client FROM keys WHERE name = ?", {name})).text(0);
}

std::map<std::string, std::string> clients_with_keys(Database& database) {
  std::map<std::string, std::string> clients;
  for (const Database::Row& row : database.run("SELECT sha256, client FROM keys"))
    clients[row.text(0)] = row.text(1);
  return clients;
}

}  // namespace inspan
