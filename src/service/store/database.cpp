#include "service/store/database.h"

#include <sqlite3.h>

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/text.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTables = R"(
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS keys (
  client TEXT PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE, created REAL NOT NULL) STRICT;
CREATE TABLE IF NOT EXISTS kernels (
  client TEXT, name TEXT, version INTEGER, definition TEXT NOT NULL,
  PRIMARY KEY (client, name, version)) STRICT;
CREATE TABLE IF NOT EXISTS jobs (
  id TEXT PRIMARY KEY, client TEXT NOT NULL, operation TEXT NOT NULL, state TEXT NOT NULL,
  priority INTEGER NOT NULL, created REAL NOT NULL, deadline REAL NOT NULL, started REAL NOT NULL,
  finished REAL NOT NULL, media_type TEXT NOT NULL, bytes INTEGER NOT NULL,
  error_code TEXT NOT NULL, error TEXT NOT NULL, idempotency_key TEXT NOT NULL,
  fingerprint TEXT NOT NULL, kernel TEXT NOT NULL) STRICT;
CREATE INDEX IF NOT EXISTS jobs_by_client ON jobs (client, created);
CREATE INDEX IF NOT EXISTS jobs_by_key ON jobs (client, idempotency_key);
CREATE INDEX IF NOT EXISTS jobs_by_end ON jobs (finished);
PRAGMA user_version = 1;
COMMIT;
)";

Database::Cell cell_of(sqlite3_stmt* row, int column) {
  const int type = sqlite3_column_type(row, column);
  if (type == SQLITE_FLOAT) return sqlite3_column_double(row, column);
  if (type != SQLITE_TEXT) return std::int64_t{sqlite3_column_int64(row, column)};
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
  return std::string(text, static_cast<std::size_t>(sqlite3_column_bytes(row, column)));
}

}  // namespace

Database::Database(const fs::path& state) {
  std::error_code error;
  if (fs::create_directories(state, error)) fs::permissions(state, fs::perms::owner_all, error);
  if (error)
    fail(ErrorCode::invalid_argument, "cannot keep state in {}: {}", quote(state.native()),
         lower_case(error.message()));
  const fs::path file = state / "inspan.db";
  require_writable(file);
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(file.c_str(), &opened,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_ = {opened, sqlite3_close};
  check(status);
  // A folder that existed may be open to other users. SQLite's side files copy this mode.
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write, error);
  sqlite3_busy_timeout(opened, 10'000);  // `inspan keys` may be writing.
  const std::int64_t version = run("PRAGMA user_version").at(0).whole(0);
  if (version > kFormatVersion) {
    fail(ErrorCode::unsupported_format,
         "{} has the format {}, from a later inspan; this one reads {}", quote(file.native()),
         version, kFormatVersion);
  }
  run("PRAGMA journal_mode = WAL");
  run("PRAGMA synchronous = FULL");
  if (version == 0) check(sqlite3_exec(opened, kTables, nullptr, nullptr, nullptr));
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  fail(ErrorCode::io_failure, "the server's database failed: {}",
       sqlite3_errmsg(connection_.get()));
}

std::vector<Database::Row> Database::run(std::string_view statement,
                                         const std::vector<Cell>& values) {
  const std::scoped_lock lock(mutex_);
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), statement.begin(), static_cast<int>(statement.size()),
                           &prepared, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
  int place = 0;
  for (const Cell& value : values) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      check(sqlite3_bind_text(prepared, ++place, text->c_str(), static_cast<int>(text->size()),
                              nullptr));
    } else if (const auto* real = std::get_if<double>(&value)) {
      check(sqlite3_bind_double(prepared, ++place, *real));
    } else {
      check(sqlite3_bind_int64(prepared, ++place, std::get<std::int64_t>(value)));
    }
  }
  std::vector<Row> rows;
  int status = sqlite3_step(prepared);
  for (; status == SQLITE_ROW; status = sqlite3_step(prepared)) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(prepared); ++column)
      row.cells.push_back(cell_of(prepared, column));
  }
  check(status);
  return rows;
}

}  // namespace inspan
