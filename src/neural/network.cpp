#include "neural/network.h"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/hash.h"
#include "core/memory/lru_cache.h"
#include "core/text.h"
#include "neural/onnx_file.h"
#include "schedule/engine.h"
#include "schedule/placement/device_choice.h"

namespace inspan {
namespace {

constexpr std::size_t kLargestModel = 2047 * kMebibyte;  // Of any protocol buffer.
/// Opening a card and a session on it takes about so long, which "auto" must first have lost.
constexpr double kSecondsToEarnACard = 2;
/// A guess at a network's working memory on a card, for each byte of its input.
constexpr std::size_t kWorkingBytesPerByte = 64;
constexpr std::string_view kCudaPrefix = "cuda:";

struct KeptNetworks : LruCache<Network, 6> {};

std::shared_ptr<Network> kept_network(const std::string& key, const std::string& name,
                                      const std::function<std::string()>& read) {
  auto& kept = per_process<KeptNetworks>();
  std::shared_ptr<Network> network = kept.find(key);
  if (network != nullptr) return network;
  describe_onnx_runtime();  // Its lack is no fault of the model's.
  try {
    network = std::make_shared<Network>(read(), name);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", name, error.what());
  }
  kept.keep(key, network);
  return network;
}

/// To a hundredth of the largest number. Outputs that list what passed a threshold may differ in
/// their order, and are compared sorted.
bool agrees(const Array& given, const Array& expected) {
  if (given.shape() != expected.shape()) return false;
  const auto sorted = [](const Array& array) {
    std::vector<float> numbers(array.values<float>().begin(), array.values<float>().end());
    std::ranges::replace_if(numbers, [](float number) { return std::isnan(number); }, HUGE_VALF);
    std::ranges::sort(numbers);
    return numbers;
  };
  const std::vector<float> right = sorted(expected);
  const float slack = right.empty() ? 0 : 0.01F * std::max({-right.front(), right.back(), 1.0F});
  return std::ranges::equal(sorted(given), right, [&](float one, float other) {
    return one == other || std::abs(one - other) <= slack;
  });
}

/// Spreads any run of turns evenly over the shares.
std::size_t device_for_turn(const std::vector<double>& split, std::size_t turn) {
  double place = std::fmod((static_cast<double>(turn) + 0.5) * std::numbers::phi, 1) *
                 std::reduce(split.begin(), split.end());
  std::size_t at = 0;
  while (at + 1 < split.size() && place >= split[at]) place -= split[at++];
  return at;
}

}  // namespace

std::shared_ptr<Network> Network::load(const std::filesystem::path& file) {
  const std::string name = "model " + quote(file.native());
  const auto read = [&] { return read_file(file, kLargestModel); };
  struct stat status{};
  stat(file.c_str(), &status);  // If that fails, so will reading it.
  return kept_network(fmt::format("{} {} {} {}.{} {}", status.st_dev, status.st_ino, status.st_size,
                                  status.st_ctim.tv_sec, status.st_ctim.tv_nsec, name),
                      name, read);
}

std::vector<std::shared_ptr<Network>> Network::load(const NamedModel& model) {
  std::vector<std::shared_ptr<Network>> networks;
  for (const std::filesystem::path& file : files_of(model)) {
    try {
      networks.push_back(load(file));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_input) throw;
      fail(error.code(), "{}; inspan models get {} replaces it", error.what(), model.name);
    }
  }
  return networks;
}

std::shared_ptr<Network> Network::parse(std::string_view onnx, const std::string& name) {
  return kept_network(sha256({onnx, name}), name, [&] { return std::string(onnx); });
}

Network::Network(std::string onnx, std::string name)
    : onnx_(std::move(onnx)), name_(std::move(name)) {
  if (has_external_data(onnx_)) {
    fail(ErrorCode::bad_input,
         "its weights lie in another file; save it as one, with onnx.save(onnx.load(FILE), NEW)");
  }
  plain_ = std::make_shared<OnnxSession>(onnx_, OnnxSession::Placement());
  if (!is_yunet()) return;
  onnx_ = without_shapes(onnx_);
  plain_ = std::make_shared<OnnxSession>(onnx_, OnnxSession::Placement());
}

bool Network::is_yunet() const {
  return std::ranges::count(plain_->output_names(), "obj_8") > 0;
}

std::vector<DeviceSlot*> Network::cards_for(Job& job) {
  const DeviceChoice choice = permitted_devices(job);
  std::vector<DeviceSlot*> cards = choice.named;
  if (!choice.split.empty()) cards = {cards[device_for_turn(choice.split, turns_++)]};
  if (cards.empty() && cpu_seconds_ > kSecondsToEarnACard && onnx_runtime_has_cuda())
    cards = Engine::of(job).automatic_devices();
  std::erase(cards, nullptr);
  std::erase_if(cards, [&](const DeviceSlot* slot) {
    const bool is_cuda = slot->id().starts_with(kCudaPrefix);
    if (is_cuda && onnx_runtime_has_cuda()) return false;
    if (!choice.named.empty()) {
      job.warn(fmt::format(
          "networks run on the CPU, not on {}: {}", slot->id(),
          is_cuda ? "this ONNX Runtime has no CUDA provider; pip install onnxruntime-gpu has"
                  : "ONNX Runtime has no provider for OpenCL"));
    }
    return true;
  });
  if (cards.size() < 2) return cards;
  std::map<const DeviceSlot*, std::size_t> holders;
  for (const DeviceSlot* slot : cards) holders[slot] = slot->gate().holder_count();
  std::ranges::stable_sort(cards, {}, [&](const DeviceSlot* slot) { return holders[slot]; });
  return cards;
}

/// Null if the card is set aside for this network.
std::shared_ptr<OnnxSession> Network::trusted_on(const DeviceSlot& slot, const Array& input,
                                                 std::span<const std::string> outputs) {
  const std::scoped_lock lock(mutex_);
  Card& card = cards_[slot.id()];
  if (card.session != nullptr || !card.fault.empty()) return card.session;
  const std::vector<Array> expected = plain_->run(input, outputs);
  auto session = std::make_shared<OnnxSession>(
      onnx_, OnnxSession::Placement{.cuda_device =
                                        parse_number<int>(slot.id().substr(kCudaPrefix.size()))});
  if (!std::ranges::equal(session->run(input, outputs), expected, agrees))
    fail(ErrorCode::device_failure, "its answer differs from the CPU's");
  return card.session = std::move(session);
}

std::optional<std::vector<Array>> Network::run_on(DeviceSlot& slot, const Array& input,
                                                  std::span<const std::string> outputs, Job& job) {
  const SharingConfig& config = Engine::of(job).sharing().config();
  const Token token = slot.gate().take(
      config.policy_for(job.options(), slot.device().info()),
      {.operation = job.operation(),
       .task = "network",
       .bytes = std::min(onnx_.size() + kWorkingBytesPerByte * input.bytes().size(),
                         slot.memory_budget()),
       .rank = config.rank_of(job.options(), job.operation(), "network", job.ranks_below()),
       .is_demanded = !job.options().split.empty() || job.options().devices == slot.id(),
       .is_promising = true,
       .estimated_count = 2});
  if (!token) return std::nullopt;
  const ProfileScope scope(job.profiler(), "network", slot.id());
  std::string fault;
  try {
    if (const auto session = trusted_on(slot, input, outputs)) {
      std::vector<Array> results = session->run(input, outputs);
      job.credit(slot.id(), static_cast<double>(input.size()));
      return results;
    }
  } catch (const Error& error) {
    fault = error.what();
  }
  const std::scoped_lock lock(mutex_);
  Card& card = cards_[slot.id()];
  if (card.fault.empty()) card = {nullptr, fault};
  job.warn(fmt::format("{} runs on the CPU, as {} failed: {}", name_, slot.id(), card.fault));
  return std::nullopt;
}

std::shared_ptr<OnnxSession> Network::on_cpu(int threads) {
  if (threads == 1) return plain_;
  const std::scoped_lock lock(mutex_);
  if (threaded_.threads == threads && threaded_.generation == fork_generation())
    return threaded_.session;
  // A forked child lacks the threads that closing it would wait for.
  if (threaded_.generation != fork_generation())
    per_process<std::vector<Threaded>>().push_back(std::move(threaded_));
  threaded_ = {threads, fork_generation(),
               std::make_shared<OnnxSession>(onnx_, OnnxSession::Placement{threads})};
  return threaded_.session;
}

std::vector<Array> Network::run(const Array& input, std::span<const std::string> outputs, Job& job,
                                int threads) {
  job.checkpoint();
  for (DeviceSlot* slot : cards_for(job)) {
    if (auto results = run_on(*slot, input, outputs, job)) return *std::move(results);
  }
  const ProfileScope scope(job.profiler(), "network", "cpu");
  const double start = steady_seconds();
  try {
    std::vector<Array> results = on_cpu(threads)->run(input, outputs);
    cpu_seconds_ += steady_seconds() - start;
    job.credit("cpu", static_cast<double>(input.size()));
    return results;
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", name_, error.what());
  }
}

}  // namespace inspan
