// The forward and the backward pass: the plan of a step's graph, and memory for its outputs.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <lamina/plan/describe.hpp>
#include <lamina/plan/tuning.hpp>
#include <lamina/train/device/weights.hpp>
#include <lamina/train/graph/step_graph.hpp>

namespace lamina::detail {

/// What a step works on. It must all outlive what is made from it.
struct PassSetting {
  Device& device;
  const Objective& objective;
  Weights& weights;
  const TrainerOptions& options;
};

class Pass {
 public:
  /// For up to `rows` rows at a time. `step` must outlive it.
  Pass(const PassSetting& setting, const StepGraph& step, std::size_t rows)
      : setting_(setting),
        problem_{step.schedule, setting.device.facts, setting.objective.precision,
                 rows,          step.strides,         step.first_gradient},
        store_(step.table_stages.graph),
        plan_(working_plan(step.table_stages.graph)),
        workspace_(setting.device) {
    plan_.reserve(workspace_, rows);
    allocate_outputs();
    const std::vector<ValueId>& outputs = problem_.graph().output_values();
    const std::vector<Stage>& stages = step.schedule.stages;
    for (std::size_t launch = 0; launch < plan_.launch_steps().size(); ++launch) {
      const Choice& choice = plan_.choices()[plan_.launch_steps()[launch]];
      for (std::size_t stage = choice.first; stage < choice.first + choice.offer.stages; ++stage) {
        for (std::size_t term = 0; term < setting.objective.predictions.size(); ++term)
          forward_launches_ = stages[stage].result == outputs[term] ? launch + 1 : forward_launches_;
      }
    }
  }

  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;

  /// Until this is called, every launch has the model's first weights and no loss scale. So whether a kernel
  /// passes its check does not depend on how far training has come.
  void follow_weights() { packed_version_.reset(); }

  /// For when the weights' last change has reached every buffer of the `store`.
  void note_packed() { packed_version_ = setting_.weights.version; }

  void run(const DataRows& rows) {
    prepare(rows, rows);
    plan_.enqueue(setting_.device.queue, workspace_, ports_, nullptr);
  }

  /// As far as the predictions. A launch may go on to read targets, so it gets some in the plan's form from
  /// `stand_in`, which has at least as many rows.
  void predict(const DataRows& rows, const Dataset& stand_in) {
    prepare(rows, {&stand_in, 0, rows.count});
    enqueue_first(forward_launches_);
  }

  /// How many launches run just the stages before `stage`; nothing if one runs those on both sides.
  [[nodiscard]] std::optional<std::size_t> launches_before(std::size_t stage) const {
    for (std::size_t launch = 0; launch < plan_.launch_steps().size(); ++launch) {
      if (plan_.choices()[plan_.launch_steps()[launch]].first == stage) return launch;
    }
    return std::nullopt;
  }

  /// Follows `prepare`.
  void enqueue_first(std::size_t launches) {
    for (std::size_t launch = 0; launch < launches; ++launch)
      plan_.enqueue_only(launch, setting_.device.queue, workspace_, ports_);
  }

  /// Brings the weights up to date, and makes these rows the inputs.
  void prepare(const DataRows& inputs, const DataRows& targets) {
    if (packed_version_ != setting_.weights.version) store_.repack();
    note_packed();
    const auto place = [&](std::size_t index, const ZeroedBuffer& buffer, const DataRows& rows) {
      DeviceView& port = ports_[index];
      port = {buffer.buffer()(), port.type, rows.count, port.width, rows.first * port.stride, port.stride};
      places_[index] = {port.buffer, port.offset};
    };
    place(StepGraph::data, inputs.data->inputs, inputs);
    place(StepGraph::targets, targets.data->targets, targets);
  }

  /// For another launch on the ports and the parameters, which follows `prepare` or `run`.
  BoundLaunch bind(const Launch& launch) {
    const std::vector<ValueId> values = port_values(problem_.graph());
    const auto place = [&](const Argument& argument) {
      if (argument.type == Argument::Type::bad_index) return values.size();
      return static_cast<std::size_t>(std::find(values.begin(), values.end(), argument.id) - values.begin());
    };
    return {setting_.device, launch, {&store_, place}};
  }

  /// What such a launch takes as its places.
  [[nodiscard]] const std::vector<TensorAddress>& places() const { return places_; }
  [[nodiscard]] WeightStore& store() { return store_; }
  [[nodiscard]] const Problem& problem() const { return problem_; }
  /// As of the last rows. The outputs all lie in `values`.
  [[nodiscard]] const std::vector<DeviceView>& ports() const { return ports_; }
  [[nodiscard]] const ZeroedBuffer& values() const { return values_; }
  [[nodiscard]] PlanReport report() const { return {describe_plan(problem_.schedule, plan_), notes_}; }

  void add_to(TrainerMemory& memory) const {
    memory.weights += store_.bytes();
    memory.workspace += values_.bytes() + problem_.rows * plan_.row_bytes();
  }

 private:
  Executable working_plan(const Graph& with_all_parameters) {
    Device& device = setting_.device;
    const Objective& objective = setting_.objective;
    store_.follow({device, setting_.weights.current.shared(),
                   objective.parameters.contents(with_all_parameters, objective.shape.type)},
                  /*at_once=*/false);
    Preferences preferences{.vendor = !device.portable, .forced = setting_.options.strategy};
    if (setting_.options.tune_seconds > 0 && preferences.forced.empty())
      preferences.pinned = tuned(preferences);
    PlanBuilder builder{device, problem_};
    Executable plan = builder.working_plan(preferences, store_);
    notes_ = builder.notes();
    return plan;
  }

  [[nodiscard]] std::set<std::string> tuned(const Preferences& allowed) const {
    Device& device = setting_.device;
    if (tuned_choices(device, problem_, allowed.vendor).empty())
      Tuner{device, problem_, allowed, problem_.rows}.run(
          std::chrono::duration<double>{setting_.options.tune_seconds});
    return tuned_choices(device, problem_, allowed.vendor);
  }

  void allocate_outputs() {
    constexpr std::size_t alignment = 128;
    constexpr std::size_t widest_read = 256;  // The sums read whole vectors, even past the last row.
    std::size_t bytes = 0;
    for (const ValueId value : port_values(problem_.graph())) {
      const Node& node = problem_.graph()[value];
      const ElementType type = problem_.precision.stored_type(node);
      ports_.push_back(
          {nullptr, type, problem_.rows, node.width, bytes / size_of(type), problem_.stride(value)});
      if (node.operation != Operation::input)
        bytes += round_up(problem_.rows * problem_.stride(value) * size_of(type), alignment);
    }
    values_ = {setting_.device, ElementType::int32, (bytes + widest_read) / 4};
    for (DeviceView& port : ports_) {
      port.buffer = values_.buffer()();
      places_.push_back({port.buffer, port.offset});
    }
    places_.push_back({workspace_.bad_index()});
  }

  PassSetting setting_;
  Problem problem_;
  WeightStore store_;
  std::optional<std::size_t> packed_version_ = setting_.weights.version;
  std::vector<std::string> notes_;
  Executable plan_;
  Workspace workspace_;
  ZeroedBuffer values_;
  std::vector<DeviceView> ports_;
  /// `ports_` as a launch takes them, then the flag for bad indices. Kept, so that a step allocates nothing.
  std::vector<TensorAddress> places_;
  std::size_t forward_launches_ = 0;
};

}  // namespace lamina::detail
