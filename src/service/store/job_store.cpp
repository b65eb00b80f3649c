#include "service/store/job_store.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/files/staging.h"
#include "core/text.h"
#include "remote/call_form.h"
#include "service/log.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_without_path(std::string_view doing, const Error& error) {
  const std::string_view message = error.what();
  fail(ErrorCode::io_failure, "the server could not {} the job: {}", doing,
       trim(message.substr(message.rfind(':') + 1)));
}

}  // namespace

void JobRecord::end(std::string_view how, std::size_t file_bytes) {
  state = how;
  finished = unix_seconds();
  progress = how == "done" ? 1 : 0;
  stage.clear();
  kernel.clear();
  place = 0;
  bytes = static_cast<std::int64_t>(file_bytes + JobStore::kRowBytes);
}

void JobStore::tidy() {
  make_folder(folder_);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const auto rows =
        database_.run("SELECT finished > 0 FROM jobs WHERE id = ?", {entry.path().stem().native()});
    const bool is_input = entry.path().extension() == ".input";
    std::error_code ignored;
    if (rows.empty() || is_input == (rows[0].whole(0) == 1)) fs::remove(entry, ignored);
  }
}

void JobStore::count() {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::int64_t> sums;
  for (const Database::Row& row :
       database_.run("SELECT client, sum(bytes) FROM jobs GROUP BY client"))
    sums[row.text(0)] = row.whole(1);
  budget_->set_stored(sums);
}

fs::path JobStore::path_of(const std::string& id, File file) const {
  return folder_ /
         (id + std::array{".input", ".events", ".result"}.at(static_cast<std::size_t>(file)));
}

void JobStore::write(const std::string& id, File file, const Pieces& contents) const {
  try {
    StagedFile staged(path_of(id, file));
    for (const Bytes& piece : contents) staged.append(piece.view);
    staged.finish();
    staged.publish();
    const FileDescriptor folder(folder_, O_RDONLY | O_DIRECTORY);
    if (!folder.is_open() || fsync(folder.number()) != 0)
      fail(ErrorCode::io_failure, "{}", errno_text());
  } catch (const Error& error) {
    discard(id, file);
    fail_without_path("store", error);
  }
}

Bytes JobStore::read(const std::string& id, File file) const {
  try {
    return contents_of(path_of(id, file));
  } catch (const Error& error) {
    fail_without_path("read", error);
  }
}

void JobStore::discard(const std::string& id, File file) const {
  unlink(path_of(id, file).c_str());
}

void JobStore::add(const JobRecord& job) {
  const std::scoped_lock lock(mutex_);
  database_.run("INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                {job.id, job.client, job.operation, job.state, job.priority, job.created,
                 job.deadline, job.started, job.finished, job.media_type, job.bytes, job.error_code,
                 job.error, job.idempotency_key, job.fingerprint, job.kernel, job.input});
  budget_->add_stored(job.client, job.bytes);
}

bool JobStore::update(const JobRecord& job) {
  const std::scoped_lock lock(mutex_);
  const auto before = database_.run("SELECT bytes FROM jobs WHERE id = ?", {job.id});
  const auto write = job.state == "cancelled" ? &Database::insist : &Database::run;
  const auto changed = (database_.*write)(
      "UPDATE jobs SET state = ?, started = ?, finished = ?, media_type = ?, bytes = ?, "
      "error_code = ?, error = ?, kernel = ? WHERE id = ? AND finished = 0 RETURNING id",
      {job.state, job.started, job.finished, job.media_type, job.bytes, job.error_code, job.error,
       job.kernel, job.id});
  if (changed.empty()) return false;
  if (budget_ != nullptr) budget_->add_stored(job.client, job.bytes - before.at(0).whole(0));
  return true;
}

void JobStore::remove(const std::string& id) {
  // The files go first: on a full disk, the database needs their room to delete the row.
  for (const File file : {File::input, File::events, File::result}) discard(id, file);
  const std::scoped_lock lock(mutex_);
  for (const Database::Row& row :
       database_.insist("DELETE FROM jobs WHERE id = ? RETURNING client, bytes", {id})) {
    if (budget_ != nullptr) budget_->add_stored(row.text(0), -row.whole(1));
  }
}

bool JobStore::cancel(JobRecord job) {
  job.end("cancelled", 0);
  if (!update(job)) return false;
  for (const File file : {File::input, File::events}) discard(job.id, file);
  return true;
}

void JobStore::cancel_all_of(const std::string& client) {
  for (const JobRecord& job : select("client = ? AND finished = 0", {client})) cancel(job);
}

std::vector<JobRecord> JobStore::select(std::string_view condition,
                                        const std::vector<Database::Cell>& values) {
  std::vector<JobRecord> jobs;
  for (const Database::Row& row :
       database_.run(fmt::format("SELECT * FROM jobs WHERE {}", condition), values)) {
    jobs.push_back({row.text(0), row.text(1), row.text(2), row.text(3), row.whole(4), row.real(5),
                    row.real(6), row.real(7), row.real(8), row.text(9), row.whole(10), row.text(11),
                    row.text(12), row.text(13), row.text(14), row.text(15), row.text(16),
                    row.text(3) == "done" ? 1.0 : 0.0});
  }
  return jobs;
}

}  // namespace inspan
