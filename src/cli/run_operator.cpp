// The commands that work on a server's state folder, whether or not the server is running.

#include <fmt/chrono.h>

#include <algorithm>
#include <set>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "core/fail.h"
#include "core/text.h"
#include "io/json.h"
#include "service/certificate.h"
#include "service/clients.h"
#include "service/store/job_store.h"
#include "service/store/keys.h"
#include "service/store/state_lock.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

/// A slip in the folder's name must not make a new, empty state.
fs::path existing_state(const Typed& typed) {
  fs::path state = state_folder(typed);
  std::error_code error;
  if (fs::exists(state / "inspan.db", error)) return state;
  if (error)
    fail(ErrorCode::invalid_argument, "cannot read {}: {}", quote(state.native()),
         lower_case(error.message()));
  fail(ErrorCode::not_found, "{} holds no server's state; give --state", quote(state.native()));
}

std::string jobs_json(const std::vector<JobRecord>& jobs) {
  std::vector<std::string> described;
  described.reserve(jobs.size());
  for (const JobRecord& job : jobs) {
    described.push_back(fmt::format(
        R"({{"id":"{}","client":{},"operation":{},"state":"{}","created":{:.6f},"bytes":{},"input":{}}})",
        job.id, json_string(client_name(job.client)), json_string(job.operation), job.state,
        job.created, job.bytes, json_string(job.input)));
  }
  return fmt::format("{{\"jobs\":[{}]}}\n", join(described, ","));
}

std::string jobs_table(const std::vector<JobRecord>& jobs) {
  constexpr std::string_view kLine = "{:<24}  {:<12}  {:<10}  {:<9}  {:<19}  {:>8}  {}\n";
  std::string table =
      fmt::format(kLine, "id", "client", "operation", "state", "created", "MiB", "input");
  for (const JobRecord& job : jobs) {
    table += fmt::format(
        kLine, job.id, client_name(job.client), job.operation, job.state,
        fmt::format("{:%F %T}", fmt::localtime(static_cast<std::time_t>(job.created))),
        fmt::format("{:.1f}", static_cast<double>(job.bytes) / kMebibyte), printable(job.input));
  }
  return table;
}

/// Those that the arguments name, the oldest first.
std::vector<JobRecord> chosen_jobs(JobStore& store, const JobsArguments& arguments) {
  std::vector<JobRecord> jobs;
  if (arguments.words.empty()) jobs = store.select("true ORDER BY created");
  for (const std::string& id : arguments.words) {
    const std::vector<JobRecord> found = store.select("id = ?", {id});
    if (found.empty()) fail(ErrorCode::not_found, "there is no job {}", quote(id));
    jobs.push_back(found[0]);
  }
  std::erase_if(jobs, [&](const JobRecord& job) {
    return arguments.client && client_name(job.client) != *arguments.client;
  });
  return jobs;
}

void cancel_jobs(JobStore& store, const std::vector<JobRecord>& jobs, bool forgets) {
  std::size_t count = 0;
  for (const JobRecord& job : jobs) {
    if (forgets) store.remove(job.id);
    if (forgets || store.cancel(job)) ++count;
  }
  print(fmt::format("{} {} of {} jobs\n", forgets ? "removed" : "cancelled", count, jobs.size()));
}

void give_jobs(Database& database, const fs::path& state, const std::vector<std::string>& names) {
  if (names.size() != 2)
    fail(ErrorCode::invalid_argument, "use 'inspan jobs give FROM TO', each a key's name or uid:N");
  const StateLock lock(state);
  if (!lock.is_held()) fail(ErrorCode::conflict, "stop the server first");
  const auto user =
      names[1].starts_with("uid:") ? parse_number<uid_t>(names[1].substr(4)) : std::nullopt;
  const std::string heir = user ? client_of_user(*user) : client_of_key(database, names[1]);
  // From every key that has had the name. A kernel stays if the heir has one of its name and
  // version.
  const auto move = [&](const char* table) {
    return database
        .run(fmt::format("UPDATE OR IGNORE {} SET client = ?1 WHERE client != ?1 AND "
                         "instr(client || '#', ?2 || '#') = 1 RETURNING 1",
                         table),
             {heir, names[0]})
        .size();
  };
  print(fmt::format("gave {} jobs and {} kernels\n", move("jobs"), move("kernels")));
}

}  // namespace

fs::path state_folder(const Typed& typed) {
  if (typed) return *typed;
  if (const auto base = environment("XDG_STATE_HOME")) return fs::path(*base) / "inspan";
  if (const auto home = environment("HOME")) return fs::path(*home) / ".local/state/inspan";
  fail(ErrorCode::invalid_argument, "there is no home folder; give --state");
}

int run_keys(const KeysArguments& arguments) {
  const std::string& name = arguments.name;
  if (name.empty() != (arguments.action == "list")) {
    fail(ErrorCode::invalid_argument,
         "use 'inspan keys list', or 'inspan keys add NAME', also with replace or remove");
  }
  const bool must_exist = arguments.action != "add" && arguments.state;
  const fs::path state =
      must_exist ? existing_state(arguments.state) : state_folder(arguments.state);
  Database database(state);
  if (arguments.action == "add") print(add_key(database, name) + "\n");
  if (arguments.action == "replace") print(replace_key(database, name) + "\n");
  if (arguments.action == "remove") {
    const std::string client = client_of_key(database, name);
    remove_key(database, name);
    JobStore(database, state).cancel_all_of(client);
  }
  if (arguments.action != "list") return 0;
  std::set<std::string> names;
  for (const auto& [hash, client] : clients_with_keys(database)) names.emplace(client_name(client));
  for (const std::string& one : names) print(one + "\n");
  return 0;
}

int run_jobs(const JobsArguments& arguments) {
  const fs::path state = existing_state(arguments.state);
  Database database(state);
  JobStore store(database, state);
  if (arguments.action == "give") return give_jobs(database, state, arguments.words), 0;
  const std::vector<JobRecord> jobs = chosen_jobs(store, arguments);
  if (arguments.action == "list") {
    print(arguments.json ? jobs_json(jobs) : jobs_table(jobs));
    return 0;
  }
  if (arguments.words.empty() && !arguments.client)
    fail(ErrorCode::invalid_argument, "give the jobs' ids, or --client NAME for all of a client's");
  cancel_jobs(store, jobs, arguments.action == "remove");
  return 0;
}

int run_certificate(const Typed& state) {
  const fs::path folder = state_folder(state);
  const Database made(folder);
  const OwnCertificate own(folder);
  print(pin_of(own.certificate) + "\n");
  return 0;
}

}  // namespace inspan
