#include "schedule/executor.h"

#include <algorithm>

#include "schedule/admission.h"
#include "schedule/divided_run.h"
#include "schedule/engine.h"
#include "schedule/tasks/device_runner.h"

namespace inspan {

namespace {

class PlanRun {
 public:
  PlanRun(Plan& plan, Job& job) : plan_(plan), job_(job), engine_(Engine::of(job)) {}

  void run() {
    const Route route = engine_.router().route(plan_, job_);
    if (route.kind == Route::Kind::device) return run_whole(route);
    if (route.slot != nullptr) move_inputs(*route.slot);
    for_each_task([&](PlannedTask& planned) {
      route.kind == Route::Kind::divided ? divide(planned) : run_on_cpu(planned);
    });
  }

 private:
  template <class Body>
  void for_each_task(const Body& body) {
    for (PlannedTask& planned : plan_.tasks) {
      const ProfileScope scope(job_.profiler(), planned.layout.name, "");
      job_.begin_stage(planned.layout.name, planned.layout.items);
      body(planned);
      planned.task.reset();  // With the arrays that no later task reads.
    }
  }

  void run_on_cpu(const PlannedTask& planned) {
    const TaskLayout& layout = planned.layout;
    if (planned.suits_devices() || (!planned.is_host_work && layout.items > layout.grain)) {
      return run_divided(*planned.task, layout, Placement::on_cpu(layout, job_), job_);
    }
    planned.task->run_on_cpu({0, layout.items}, job_);
    if (!planned.is_host_work) job_.credit(id_of(nullptr), layout.seconds());
  }

  void divide(const PlannedTask& planned) {
    if (!planned.suits_devices()) return run_on_cpu(planned);
    Task& task = *planned.task;
    const TaskLayout layout = task.layout();  // Its inputs may have moved.
    run_divided(task, layout, engine_.placement().divide(task, layout, job_), job_);
    record_lineage(task, plan_.loans, job_);
  }

  /// It is only a head start, so whatever goes wrong is left for the task to meet.
  void move_inputs(DeviceSlot& slot) {
    const PlannedTask& lone = plan_.tasks[0];
    if (lone.layout.input != Residency::host || lone.layout.held_bytes() > slot.memory_budget())
      return;
    Division division = whole_on(slot, lone.layout, false);
    const Admission admission(lone.layout, job_, division);
    if (division.workers.front().share == 0) return;
    try {
      for (const StoragePtr& input : lone.task->inputs()) {
        if (input->bytes() > 0) input->on_device(slot, {0, input->bytes()}, job_);
      }
    } catch (const Error&) {
      job_.checkpoint();
    }
  }

  Division whole_on(DeviceSlot& slot, const TaskLayout& all, bool is_demanded) {
    Division division{.workers = {{.slot = &slot, .share = 1, .cost = {}}},
                      .stealing = false,
                      .is_demanded = is_demanded};
    if (is_demanded) return division;
    // `adaptive` weighs the work by what it takes the CPU.
    double seconds = 0;
    double measured = 0;
    for (const PlannedTask& planned : plan_.tasks) {
      TaskLayout from_host = planned.layout;
      from_host.input = Residency::host;
      const Assignment cpu = engine_.placement().estimate(from_host, job_, nullptr);
      seconds += cpu.cost.alone(from_host.items);
      if (cpu.cost_is_measured) measured += cpu.cost.alone(from_host.items);
    }
    division.cpu.cost.per_item = seconds / static_cast<double>(all.items);
    division.cpu.cost_is_measured = measured > seconds / 2;
    return division;
  }

  /// The plan as one task, to ask for a token with. It has an item for each thread.
  [[nodiscard]] TaskLayout as_one_task() const {
    const auto longest = std::ranges::max_element(
        plan_.tasks, {}, [](const PlannedTask& planned) { return planned.layout.seconds(); });
    TaskLayout all{.name = longest->layout.name, .items = cpu_threads(longest->layout, job_)};
    for (const PlannedTask& planned : plan_.tasks)
      all.scratch_bytes = std::max(all.scratch_bytes, planned.layout.held_bytes());
    return all;
  }

  void run_whole(const Route& route) {
    DeviceSlot& slot = *route.slot;
    const TaskLayout all = as_one_task();
    Division division = whole_on(slot, all, route.is_demanded);
    Admission admission(all, job_, division);
    Assignment& device = division.workers.front();
    if (device.share == 0) {
      const double start = steady_seconds();
      for_each_task([&](PlannedTask& planned) {
        cpu_guess(planned.layout, job_) > Admission::kSecondsWorthJoining ? divide(planned)
                                                                          : run_on_cpu(planned);
      });
      division.workers.back().working_seconds = steady_seconds() - start;
      return admission.report_refusals();
    }

    bool is_whole = true;
    for_each_task([&](PlannedTask& planned) {
      if (!planned.suits_devices()) return run_on_cpu(planned);
      if (admission.keep_token(device) && try_to_queue(planned, device)) return;
      is_whole = false;
      run_on_cpu(planned);
    });
    engine_.history().save();
    if (!is_whole) return;
    try {
      const Fence end = slot.timeline().flush_if_idle();
      if (job_.profiler() != nullptr)
        slot.timeline().wait(end, job_);  // For the times of its spans.
      device.items_done = all.items;
      device.working_seconds = job_.seconds();
      admission.release(device, end);
    } catch (const DeviceLost&) {  // NOLINT(bugprone-empty-catch): whoever reads a result is told.
    }
  }

  bool try_to_queue(const PlannedTask& planned, Assignment& device) {
    DeviceSlot& slot = *device.slot;
    Task& task = *planned.task;
    if (!can_run(&slot, planned.layout)) {
      job_.warn(why_not_on(slot));
      return false;
    }
    try {
      const double start = steady_seconds();
      Startup startup = Startup::nothing;
      const std::shared_ptr<const Program> program = slot.prepare(task, job_, startup);
      if (startup != Startup::nothing) {
        engine_.costs().note_startup(planned.layout, slot.device().toolchain(), startup,
                                     steady_seconds() - start);
        device.startup = startup;
      }
      DeviceRunner runner(slot, *program, task, planned.layout, job_);
      runner.queue({0, planned.layout.items});
      runner.finish();
    } catch (const Error& error) {
      slot.answer_for(error, task, job_);
      for (const StoragePtr& output : task.outputs()) output->discard(slot);
      return false;
    }
    record_lineage(task, plan_.loans, job_);
    job_.credit(slot.id(), planned.layout.seconds());

    return true;
  }

  Plan& plan_;
  Job& job_;
  Engine& engine_;
};

}  // namespace

void execute(Plan& plan, Job& job) {
  if (!plan.tasks.empty()) PlanRun(plan, job).run();
}

void execute(Task& task, Job& job) {
  Plan plan;
  plan.add({std::shared_ptr<Task>(), &task});
  execute(plan, job);
}

}  // namespace inspan
