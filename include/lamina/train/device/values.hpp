// Device memory for the values of a step.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <vector>

#include <lamina/train/device/dataset.hpp>
#include <lamina/train/graph/step_graph.hpp>

namespace lamina::detail {

/// Each stored value has a buffer of its own, because its padding matters: that of a gradient is zero, and
/// the input of a layer with a bias is followed by a one. No kernel writes there.
class ValueLayout {
 public:
  ValueLayout(const StepGraph& step, const DataShape& shape) : step_(&step), type_(shape.type) {
    for (const WeightGradient& sum : step.weight_gradients) {
      if (sum.input && sum.with_bias) followed_by_one_.insert(*sum.input);
    }
    for (ValueId value = 0; value < step.schedule.graph.size(); ++value) {
      const std::size_t width = step.width(value) + followed_by_one_.count(value);
      strides_.push_back(step.row_parameters.contains(value) ? 0 : padded_width(width));
    }
    strides_[step.data] = shape.stride();
    for (const Stage& stage : step.schedule.stages) stored_.push_back(stage.result);
    stored_.push_back(step.seed);
  }

  [[nodiscard]] const std::vector<std::size_t>& strides() const { return strides_; }

  /// Of all the stored values together, and of the widest value.
  [[nodiscard]] std::size_t row_bytes() const {
    std::size_t total = 0;
    for (const ValueId value : stored_) total += row_bytes(value);
    return total;
  }

  [[nodiscard]] std::size_t widest_row_bytes() const {
    std::size_t widest = row_bytes(step_->data);
    for (const ValueId value : stored_) widest = larger(widest, row_bytes(value));
    return widest;
  }

  [[nodiscard]] std::map<ValueId, ZeroedBuffer> allocate(Device& device, std::size_t rows) const {
    constexpr std::size_t widest_panel = 32;  // A CPU's product reads whole panels, even past the last row.
    std::map<ValueId, ZeroedBuffer> buffers;
    for (const ValueId value : stored_) {
      const ZeroedBuffer& buffer =
          buffers[value] = {device, type_of(value), rows * strides_[value] + widest_panel};
      if (followed_by_one_.contains(value)) buffer.fill(device, type_, 1);
    }
    return buffers;
  }

 private:
  [[nodiscard]] ElementType type_of(ValueId value) const {
    return step_->schedule.graph[value].kind == Kind::real ? type_ : ElementType::int64;
  }
  [[nodiscard]] std::size_t row_bytes(ValueId value) const {
    return strides_[value] * size_of(type_of(value));
  }

  const StepGraph* step_;
  ElementType type_;
  std::set<ValueId> followed_by_one_;
  std::vector<std::size_t> strides_;
  std::vector<ValueId> stored_;
};

}  // namespace lamina::detail
