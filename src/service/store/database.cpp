#include "service/store/database.h"

#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/numbers.h"
#include "core/text.h"
#include "service/clients.h"
#include "service/store/reserve.h"
#include "service/store/state_lock.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVersion1 = R"(
CREATE TABLE keys (
  client TEXT PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE, created REAL NOT NULL) STRICT;
CREATE TABLE kernels (
  client TEXT, name TEXT, version INTEGER, definition TEXT NOT NULL,
  PRIMARY KEY (client, name, version)) STRICT;
CREATE TABLE jobs (
  id TEXT PRIMARY KEY, client TEXT NOT NULL, operation TEXT NOT NULL, state TEXT NOT NULL,
  priority INTEGER NOT NULL, created REAL NOT NULL, deadline REAL NOT NULL, started REAL NOT NULL,
  finished REAL NOT NULL, media_type TEXT NOT NULL, bytes INTEGER NOT NULL,
  error_code TEXT NOT NULL, error TEXT NOT NULL, idempotency_key TEXT NOT NULL,
  fingerprint TEXT NOT NULL, kernel TEXT NOT NULL) STRICT;
CREATE INDEX jobs_by_client ON jobs (client, created);
CREATE INDEX jobs_by_key ON jobs (client, idempotency_key);
CREATE INDEX jobs_by_end ON jobs (finished);
)";

// Version 1 had one client, "local", for all who came without a key.
constexpr std::string_view kVersion2 = R"(
ALTER TABLE keys RENAME COLUMN client TO name;
ALTER TABLE keys ADD COLUMN client TEXT NOT NULL DEFAULT '';
UPDATE keys SET client = name;
ALTER TABLE jobs ADD COLUMN input TEXT NOT NULL DEFAULT '';
UPDATE jobs SET client = '{0}' WHERE client = 'local' AND client NOT IN (SELECT name FROM keys);
UPDATE kernels SET client = '{0}' WHERE client = 'local' AND client NOT IN (SELECT name FROM keys);
PRAGMA user_version = 2;
)";

/// Making room may help.
struct DiskFailure : Error {
  using Error::Error;
};

Database::Cell cell_of(sqlite3_stmt* row, int column) {
  const int type = sqlite3_column_type(row, column);
  if (type == SQLITE_FLOAT) return sqlite3_column_double(row, column);
  if (type != SQLITE_TEXT) return std::int64_t{sqlite3_column_int64(row, column)};
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
  return std::string(text, static_cast<std::size_t>(sqlite3_column_bytes(row, column)));
}

}  // namespace

Database::Database(const fs::path& state) : state_(state) {
  std::error_code error;
  if (fs::create_directories(state, error)) fs::permissions(state, fs::perms::owner_all, error);
  if (error)
    fail(ErrorCode::invalid_argument, "cannot keep state in {}: {}", quote(state.native()),
         lower_case(error.message()));
  const fs::path file = state / "inspan.db";
  if (access(file.c_str(), W_OK) != 0) require_writable(file);
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(file.c_str(), &opened,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_ = {opened, sqlite3_close};
  check(status);
  // A folder that existed may be open to other users. SQLite's side files copy this mode.
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write, error);
  sqlite3_busy_timeout(opened, 10'000);  // `inspan keys` may be writing.
  const std::int64_t version = insist("PRAGMA user_version").at(0).whole(0);
  if (version > kFormatVersion) {
    fail(ErrorCode::unsupported_format,
         "{} has the format {}, from a later inspan; this one reads {}", quote(file.native()),
         version, kFormatVersion);
  }
  insist("PRAGMA journal_mode = WAL");
  run("PRAGMA synchronous = FULL");
  if (version < kFormatVersion) upgrade();
}

/// All or nothing: a connection that closes takes back what it has begun.
void Database::upgrade() {
  const auto execute = [&](const std::string& statements) {
    check(sqlite3_exec(connection_.get(), statements.c_str(), nullptr, nullptr, nullptr));
  };
  execute("BEGIN IMMEDIATE");
  const std::int64_t version = run("PRAGMA user_version").at(0).whole(0);
  if (version == 1 && !StateLock(state_).is_held()) {
    fail(ErrorCode::conflict, "a server of inspan 0.1 is using {}; stop it first",
         quote(state_.native()));
  }
  struct stat file{};
  stat((state_ / "inspan.db").c_str(), &file);
  if (version < 1) execute(kVersion1);
  if (version < 2) execute(fmt::format(kVersion2, client_of_user(file.st_uid)));
  execute("COMMIT");
}

bool Database::has_changed() {
  const std::int64_t version = run("PRAGMA data_version").at(0).whole(0);
  return std::exchange(data_version_, version) != version;
}

std::vector<Database::Row> Database::insist(std::string_view statement,
                                            const std::vector<Cell>& values) {
  for (bool is_first = true;; is_first = false) {
    try {
      return run(statement, values);
    } catch (const DiskFailure&) {
      if (!is_first && !spend_reserve(state_)) throw;
    }
    // After this the log is written from its start again, in room that it has.
    const std::scoped_lock lock(mutex_);
    sqlite3_wal_checkpoint_v2(connection_.get(), nullptr, SQLITE_CHECKPOINT_RESTART, nullptr,
                              nullptr);
  }
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  std::error_code unknown;
  const bool is_of_disk =
      status == SQLITE_FULL || status == SQLITE_IOERR || status == SQLITE_CANTOPEN;
  const bool is_full = is_of_disk && fs::space(state_, unknown).available < kMebibyte;
  const std::string message =
      fmt::format("the server's database failed: {}",
                  is_full ? "the disk is full" : sqlite3_errmsg(connection_.get()));
  if (is_of_disk) throw DiskFailure(ErrorCode::io_failure, message);
  throw Error(ErrorCode::io_failure, message);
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
