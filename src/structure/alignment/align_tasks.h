#pragma once

#include "schedule/tasks/task.h"
#include "structure/alignment/lane_loops.h"

namespace inspan {

KernelSource align_kernel();

/// Reads the query, the targets and a record for each item, and writes a record for each. `targets`
/// holds the same numbers that the search or refinement names.
class AlignTask : public Task {
 public:
  template <class Record>
  std::span<const Record> results() {
    return {reinterpret_cast<const Record*>(output()->write()), output()->bytes() / sizeof(Record)};
  }

  [[nodiscard]] KernelSource kernel() const final { return align_kernel(); }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const final;
  [[nodiscard]] Range reads(std::size_t input, Range items) const final;
  [[nodiscard]] Range writes(std::size_t output, Range items) const final;

 protected:
  template <class Record>
  AlignTask(StoragePtr query, StoragePtr targets, std::span<const Record> records,
            std::size_t result_bytes)
      : Task({std::move(query), std::move(targets), storage_over(std::as_bytes(records))},
             std::make_shared<Storage>(records.size() * result_bytes)),
        record_bytes_(sizeof(Record)),
        result_bytes_(result_bytes) {
    send_output_to_host();
  }

  /// The buffers, then `between`, then where an item's record and its result begin in theirs.
  [[nodiscard]] std::vector<KernelArgument> arguments_for(const DevicePiece& piece,
                                                          std::size_t item,
                                                          const DeviceBuffer* between) const;

 private:
  std::size_t record_bytes_;
  std::size_t result_bytes_;
};

/// An item is a fragment of a target. It gives a FragmentMatch for each zone.
class FragmentTask final : public AlignTask {
 public:
  FragmentTask(const FragmentSearch& search, StoragePtr targets,
               std::span<const std::uint32_t> starts)
      : AlignTask(storage_over(std::as_bytes(search.fragments)), std::move(targets), starts,
                  search.zones * sizeof(FragmentMatch)),
        search_(search),
        starts_(starts) {}

  [[nodiscard]] TaskLayout layout() override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  FragmentSearch search_;
  std::span<const std::uint32_t> starts_;
};

/// An item is a trial. It gives a Pose. The trials come by rising length, so lanes are equally
/// busy.
class TrialTask final : public AlignTask {
 public:
  TrialTask(const Refinement& refinement, StoragePtr targets, std::span<const TrialRecord> trials);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  /// The scratch memory of the longest.
  [[nodiscard]] std::size_t trial_bytes(Range items) const;

  Refinement refinement_;
  std::span<const TrialRecord> trials_;
};

}  // namespace inspan
