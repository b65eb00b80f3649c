#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/system/shared_library.h"

namespace inspan::lazy {

/// The machine's LAPACK, opened on first use: the one that NumPy brings, or else the system's.
class Lapack {
 public:
  /// Null if there is none.
  static const Lapack* find();
  /// Throws if there is none.
  static const Lapack& get();

  /// Calls a routine such as "dgetrf", and gives its INFO. Sizes and letters are given as values,
  /// and arrays as pointers. `Integers` stands for an array of INTEGER.
  template <class... Arguments>
  std::int64_t call(std::string_view routine, Arguments... arguments) const {
    constexpr std::size_t kLength = 1;  // Fortran takes each letter's length after the arguments.
    // A library of 32 bits reads and writes the low half of each, which comes first.
    std::int64_t info = 0;
    using Routine = void(decltype(address_of(arguments))..., void*, std::size_t, std::size_t);
    reinterpret_cast<Routine*>(symbol(routine))(address_of(arguments)..., &info, kLength, kLength);
    return static_cast<std::int32_t>(info);
  }

  /// Has room for either width.
  using Integers = std::vector<std::int64_t>;
  [[nodiscard]] std::size_t read(const Integers& numbers, std::size_t at) const;

  /// While it lives, OpenBLAS uses no more threads. The setting is the process's, and is put back.
  class ThreadLimit {
   public:
    ThreadLimit(const Lapack& lapack, int threads);
    ThreadLimit(const ThreadLimit&) = delete;
    ThreadLimit& operator=(const ThreadLimit&) = delete;
    ~ThreadLimit();

   private:
    const Lapack& lapack_;
  };

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  Lapack(SharedLibrary library, std::string name, std::string prefix, std::string suffix);
  static const Lapack* open();

  template <class T>
  static const void* address_of(const T& argument) {
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      static_assert(sizeof(T) == 8 || std::is_same_v<T, char>);
      return &argument;
    }
  }
  [[nodiscard]] void* symbol(std::string_view routine) const;

  SharedLibrary library_;
  std::string name_;
  std::string prefix_;
  std::string suffix_;  // Not empty for integers of 64 bits.
  int (*get_threads_)() = nullptr;
  void (*set_threads_)(int) = nullptr;
};

/// For `inspan doctor`.
std::string describe_lapack();

/// Writes a matrix that lies by rows into `to` by columns. The same call turns it back.
template <class T>
void transpose_matrix(const T* from, std::size_t rows, std::size_t columns, T* to) {
  constexpr std::size_t kTile = 8;
  for (std::size_t top = 0; top < rows; top += kTile) {
    for (std::size_t column = 0; column < columns; ++column) {
      for (std::size_t row = top; row < std::min(rows, top + kTile); ++row)
        to[column * rows + row] = from[row * columns + column];
    }
  }
}

}  // namespace inspan::lazy
