// The spout: its share of the sources, and Storm's commands.

#include <unistd.h>

#include <set>
#include <thread>

#include "core/fail.h"
#include "core/system/thread_pool.h"
#include "core/text.h"
#include "storm/feed.h"
#include "storm/recording.h"

namespace inspan::storm {
namespace {

/// A thread for each of this task's cameras, and one that takes its files in turn.
class Readers {
 public:
  Readers(Setup setup, const SpoutSettings& settings, Outbox& outbox, Multilang& storm)
      : setup_(std::move(setup)), feed_{setup_, settings, outbox, storm} {
    setup_.options.stop = stop_.get_token();
  }
  Readers(const Readers&) = delete;
  Readers& operator=(const Readers&) = delete;
  ~Readers() {
    stop_.request_stop();
    for (std::thread& thread : threads_) thread.join();
  }

  void start() {
    if (!threads_.empty()) return;
    std::set<std::string> seen;
    std::vector<std::string> files;
    for (const std::string& source : feed_.settings.sources) {
      if (!seen.insert(source).second || (seen.size() - 1) % feed_.storm.tasks != feed_.storm.place)
        continue;
      may_be_camera(source, setup_) ? start({source}) : files.push_back(source);
    }
    start(files);
  }

 private:
  void start(const std::vector<std::string>& sources) {
    threads_.push_back(start_thread([this, sources] {
      try {
        for (const std::string& source : sources) feed_.read(source);
      } catch (...) {
        if (stop_.stop_requested()) return;
        // Storm starts it again, and the journals tell where to go on.
        feed_.storm.report(current_fault().what());
        _exit(1);
      }
    }));
  }

  std::stop_source stop_;
  Setup setup_;
  Feed feed_;
  std::vector<std::thread> threads_;
};

Outbox::Id id_in(const Json& message) {
  return parse_number<Outbox::Id>(message.at("id").get<std::string>()).value_or(0);
}

}  // namespace

void run_spout(const Setup& setup, const SpoutSettings& settings) {
  require_folder(setup.out, "--out");
  if (!settings.spool.empty()) require_folder(settings.spool, "--spool");
  Multilang storm;
  Outbox outbox;
  Readers readers(setup, settings, outbox, storm);
  while (const std::optional<Json> message = storm.receive()) {
    if (!message->is_object()) continue;  // The tasks that a tuple went to.
    const std::string command = message->value("command", "");
    if (command == "ack") outbox.ack(id_in(*message));
    if (command == "fail") outbox.replay(id_in(*message));
    if (command == "next") {
      readers.start();
      if (const auto [id, letter] = outbox.next(); letter != nullptr) {
        storm.send({{"command", "emit"},
                    {"id", std::to_string(id)},
                    {"need_task_ids", false},
                    {"tuple", Json::array({letter->image, letter->video, letter->frame})}});
      }
    }
    storm.sync();
  }
}

}  // namespace inspan::storm
