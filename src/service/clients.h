#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

// A client is whoever owns jobs, arrays and kernels: "uid:N" for a Unix user, or a key's name. To
// that a tag is added, after #, so that a later key of the same name is another client.

namespace inspan {

inline std::string client_of_user(uid_t user) {
  return "uid:" + std::to_string(user);
}

/// As people see it.
inline std::string_view client_name(std::string_view client) {
  return client.substr(0, client.find('#'));
}

}  // namespace inspan
