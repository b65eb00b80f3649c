#pragma once

#include <map>
#include <string>
#include <string_view>

#include "service/store/database.h"

// API keys. A key is 256 random bits, so a plain hash of it is as hard to undo as any slow one.

namespace inspan {

/// Gives the key, of which only the hash is kept. Throws if the name has one.
std::string add_key(Database& database, const std::string& name);
/// These throw if the name has none. The first gives the same client a new key.
std::string replace_key(Database& database, const std::string& name);
void remove_key(Database& database, const std::string& name);
std::string client_of_key(Database& database, const std::string& name);
/// By the hashes of their keys.
std::map<std::string, std::string> clients_with_keys(Database& database);

}  // namespace inspan
