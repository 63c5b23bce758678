// The launches of a step, up to the unfinished sums of the gradient.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <lamina/train/device/step_plan.hpp>

namespace lamina::detail {

/// Where a WeightGradient is left, as [line][part][column]. The offset counts elements.
struct GradientPlace {
  std::size_t offset;
  std::size_t split_k;
};

/// The kernels and the buffers of the forward and the backward pass.
class Pass {
 public:
  /// For up to `rows` rows at a time.
  Pass(const PassSetting& setting, std::size_t rows)
      : setting_(setting),
        rows_(rows),
        constants_(setting.step.schedule.graph),
        values_(setting.layout.allocate(setting.device, rows)),
        places_(setting.step.schedule.graph.size()) {
    constants_.follow({device(), setting.weights.current.shared(),
                       setting.parameters.contents(step().schedule.graph, type())});
    for (const auto& [id, buffer] : values_) places_[id] = {buffer.buffer()()};
    for (const auto& [id, parameter] : step().row_parameters)
      places_[id] = {setting.weights.current.buffer()(), setting.parameters.all()[parameter].first};
    const StepPlan plan{setting, rows};
    for (std::size_t stage = 0; stage < plan.stages.size(); ++stage) {
      if (stage == plan.prediction_stage) hidden_end_ = launches_.size();
      add_stage(plan, stage);
      if (stage == plan.prediction_stage) forward_end_ = launches_.size();
    }
    add_weight_gradients(plan);
  }

  void forward(const DataRows& rows) { enqueue(std::span{launches_}.first(forward_end_), rows); }

  /// The launch that does the last layer, the loss and the start of the backward pass, if there is one.
  BoundLaunch* fused_loss_layer() { return fused_ ? &*fused_ : nullptr; }
  [[nodiscard]] std::size_t fused_groups() const { return fused_groups_; }

  /// The forward pass, with the fused loss layer as its end.
  void forward_fused(const DataRows& rows) {
    enqueue(std::span{launches_}.first(hidden_end_), rows);
    enqueue({fused_loss_layer(), 1}, rows);
  }

  /// Follows `forward_fused`, or without a fused layer `forward` and the loss, on the same rows.
  void backward(const DataRows& rows) {
    enqueue(std::span{launches_}.subspan(forward_end_), rows);
    for (auto& [launch, lines] : weight_gradients_) {
      launch.supply("batch_rows").set(to_uint(rows.count));
      launch.enqueue(device().queue, lines, places_);
    }
  }

  [[nodiscard]] const ZeroedBuffer& value(ValueId value) const { return values_.at(value); }
  [[nodiscard]] const ZeroedBuffer& gradients() const { return gradients_; }
  [[nodiscard]] const std::vector<GradientPlace>& gradient_places() const { return gradient_places_; }

  /// The constants, and the copies of weights in other layouts.
  [[nodiscard]] std::size_t packed_bytes() const { return constants_.bytes(); }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = gradients_.bytes();
    for (const auto& [value, buffer] : values_) total += buffer.bytes();
    for (const ZeroedBuffer& buffer : scratch_) total += buffer.bytes();
    return total;
  }

 private:
  [[nodiscard]] Device& device() const { return setting_.device; }
  [[nodiscard]] const StepGraph& step() const { return setting_.step; }
  [[nodiscard]] ElementType type() const { return setting_.shape.type; }

  void enqueue(std::span<BoundLaunch> launches, const DataRows& rows) {
    if (packed_version_ != setting_.weights.version) constants_.repack();
    packed_version_ = setting_.weights.version;
    places_[step().data] = {rows.data->inputs.buffer()(), rows.first * setting_.shape.stride()};
    for (BoundLaunch& launch : launches) launch.enqueue(device().queue, rows.count, places_);
  }

  /// A tensor's place is its value's id, unless `tensor` names another.
  BoundLaunch bind(const Launch& launch, std::size_t scratch, std::optional<std::size_t> tensor = {}) {
    const auto place = [&](const Argument& argument) {
      return argument.type == Argument::Type::scratch ? scratch : tensor.value_or(argument.id);
    };
    return {device(), launch, {&constants_, place}};
  }

  /// A kernel that takes the weights as they are stored reads them in place.
  void add_stage(const StepPlan& plan, std::size_t stage) {
    std::optional<std::size_t> scratch;
    for (Launch launch : plan.stages[stage].launches) {
      cl::Buffer weights;
      for (Argument& argument : launch.arguments) {
        if (argument.type == Argument::Type::scratch && !scratch)
          scratch = add_place({new_scratch(rows_ * argument.bytes / size_of(type())).buffer()()});
        if (argument.name != "weights") continue;
        if (argument.parameters.front().layout != plan.layouts.at(step().schedule.stages[stage].result))
          continue;
        weights = weights_of(stage);
        argument = supplied_argument("weights");
      }
      launches_.push_back(bind(launch, scratch.value_or(0)));
      if (weights() != nullptr) launches_.back().supply("weights").set(weights);
    }
  }

  /// The products take no offset for their weights.
  cl::Buffer weights_of(std::size_t stage) {
    const Node& dense = *step().schedule.head(stage, Operation::dense);
    const TrainedParameter& parameter = *setting_.parameters.find(dense.numbers);
    const std::size_t size = size_of(type());
    return sub_buffers_.emplace_back(
        part_of(setting_.weights.current.buffer(), parameter.first * size, parameter.size() * size));
  }

  void add_weight_gradients(const StepPlan& plan) {
    std::size_t size = 0;
    for (std::size_t i = 0; const WeightGradient& each : step().weight_gradients) {
      gradient_places_.push_back({size, plan.weight_gradients[i++].split_k});
      size += step().lines(each) * gradient_places_.back().split_k * round_up(step().width(each.gradient), 4);
    }
    if (size > UINT32_MAX) throw MemoryError(cat("the gradient has ", size, " terms; train a smaller model"));
    gradients_ = {device(), type(), size};
    for (std::size_t i = 0; i < gradient_places_.size(); ++i) {
      const std::size_t result = add_place({gradients_.buffer()(), gradient_places_[i].offset});
      if (const std::optional<Launch>& launch = plan.weight_gradients[i].launch) {
        add_weight_gradient(step().weight_gradients[i], *launch, result);
      } else if (plan.fused) {
        fused_.emplace(bind(plan.fused->launch, result))
            .supply("weights")
            .set(weights_of(plan.prediction_stage));
        fused_groups_ = plan.fused->groups;
      }
    }
  }

  void add_weight_gradient(const WeightGradient& wanted, const Launch& launch, std::size_t result) {
    std::optional<std::size_t> input = wanted.input;
    if (!input) {
      const ZeroedBuffer& ones = new_scratch(4);
      ones.fill(device(), type(), 1);
      input = add_place({ones.buffer()()});
    }
    weight_gradients_.emplace_back(bind(launch, result, input), step().lines(wanted));
    weight_gradients_.back().first.supply("gradient").set(value(wanted.gradient).buffer());
  }

  std::size_t add_place(TensorAddress address) {
    places_.push_back(address);
    return places_.size() - 1;
  }

  const ZeroedBuffer& new_scratch(std::size_t size) { return scratch_.emplace_back(device(), type(), size); }

  PassSetting setting_;
  std::size_t rows_;
  WeightStore constants_;
  std::size_t packed_version_ = setting_.weights.version;
  std::map<ValueId, ZeroedBuffer> values_;
  std::vector<ZeroedBuffer> scratch_;
  std::vector<cl::Buffer> sub_buffers_;
  ZeroedBuffer gradients_;
  std::vector<GradientPlace> gradient_places_;
  /// The values by their id, and then scratch memory and the weight gradients.
  std::vector<TensorAddress> places_;
  /// Those of the hidden stages, of the prediction's, and of the backward pass.
  std::vector<BoundLaunch> launches_;
  std::size_t hidden_end_ = 0;
  std::size_t forward_end_ = 0;
  std::optional<BoundLaunch> fused_;
  std::size_t fused_groups_ = 0;
  /// Each with the lines of its result.
  std::vector<std::pair<BoundLaunch, std::size_t>> weight_gradients_;
};

}  // namespace lamina::detail
