#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

struct sqlite3;

namespace inspan {

/// The state folder's SQLite file. Each statement is on the disk when it returns. Any thread may
/// call it.
class Database {
 public:
  /// Of the tables, and of the files that lie beside them.
  static constexpr int kFormatVersion = 2;

  using Cell = std::variant<std::int64_t, double, std::string>;

  struct Row {
    [[nodiscard]] const std::string& text(std::size_t at) const {
      return std::get<std::string>(cells.at(at));
    }
    [[nodiscard]] std::int64_t whole(std::size_t at) const {
      return std::get<std::int64_t>(cells.at(at));
    }
    [[nodiscard]] double real(std::size_t at) const { return std::get<double>(cells.at(at)); }

    std::vector<Cell> cells;
  };

  /// Makes the folder and the tables if they are missing, and brings those of an earlier version up
  /// to date. Throws for those of a later one.
  explicit Database(const std::filesystem::path& state);

  /// Throws io_failure, and has then changed nothing.
  std::vector<Row> run(std::string_view statement, const std::vector<Cell>& values = {});
  /// The same for what must work on a full disk too. It may spend the reserve.
  std::vector<Row> insist(std::string_view statement, const std::vector<Cell>& values = {});

  /// Whether another process has written since the last call. For one thread.
  bool has_changed();

 private:
  void check(int status) const;
  void upgrade();

  std::filesystem::path state_;
  std::int64_t data_version_ = -1;
  std::mutex mutex_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, nullptr};
};

}  // namespace inspan
