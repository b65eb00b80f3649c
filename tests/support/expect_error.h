#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <string_view>

#include "inspan/error.h"

namespace inspan {

inline testing::AssertionResult contains(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << text << "' lacks '" << part << "'";
}

/// Whether `action` throws this code, with `cause` in its message.
inline testing::AssertionResult fails(ErrorCode code, std::string_view cause,
                                      const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == code) return contains(error.what(), cause);
    return testing::AssertionFailure() << name_of(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace inspan
