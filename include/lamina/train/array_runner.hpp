// Steps on rows that the application has on the device.
#pragma once

#include <cstddef>
#include <vector>

#include <lamina/execute/row_copier.hpp>
#include <lamina/train/step_runner.hpp>

namespace lamina::detail {

/// Whether `y` holds class numbers. Throws unless it and `x` are a batch for `shape`.
inline bool require_batch(const DataShape& shape, const DeviceView& x, const DeviceView& y) {
  if (x.width != shape.input_width || x.rows == 0) {
    throw ArgumentError(cat("the inputs are ", x.rows, " rows of ", x.width, "; pass at least one row of ",
                            shape.input_width));
  }
  const bool may_have_labels = shape.may_have_labels(y.type);
  const bool has_labels = may_have_labels && y.width == shape.target_width(true);
  if (y.rows == x.rows && (has_labels || y.width == shape.output_width())) return has_labels;
  throw ArgumentError(cat(
      "the targets are ", y.rows, " rows of ", y.width, "; pass ", x.rows, " rows of ", shape.output_width(),
      may_have_labels ? cat(", or of ", shape.target_width(true), " with class numbers") : ""));
}

/// Copies each chunk of a batch into the layout of a Dataset, and learns from it. The host never waits.
class ArrayRunner {
 public:
  /// For batches of up to `rows` rows.
  ArrayRunner(const PassSetting& setting, std::size_t rows, bool has_labels)
      : device_(&setting.device),
        shape_(&setting.objective.shape),
        steps_(setting,
               {rows, (shape_->stride() + shape_->output_width()) * size_of(shape_->type), has_labels,
                /*are_arrays=*/true}),
        batching_(steps_.batching()),
        chunk_{{*device_, shape_->input_type, batching_.chunk * shape_->stride()},
               {*device_, shape_->type, batching_.chunk * shape_->target_width(has_labels)},
               batching_.chunk,
               has_labels,
               shape_->target_width(has_labels)} {}

  [[nodiscard]] const StepRunner& steps() const { return steps_; }
  [[nodiscard]] std::size_t most_rows() const { return batching_.batch; }
  [[nodiscard]] bool has_labels() const { return chunk_.has_labels; }

  void step(const Optimizer& optimizer, const DeviceView& x, const DeviceView& y) {
    for (std::size_t first = 0; first < x.rows; first += batching_.chunk) {
      const std::size_t count = smaller(batching_.chunk, x.rows - first);
      copy(x.slice(first, count), chunk_.inputs, shape_->input_type, shape_->stride());
      copy(y.slice(first, count), chunk_.targets, shape_->type, y.width);
      steps_.learn(optimizer, {&chunk_, 0, count}, first, x.rows, 0);
    }
  }

  /// Waits for the total of each part of the loss, over the steps since the last call.
  std::vector<double> take_totals() {
    std::vector<double> totals = steps_.losses().totals(1).front();
    steps_.losses().clear();
    return totals;
  }

  void add_to(TrainerMemory& memory) const {
    steps_.add_to(memory);
    memory.workspace += chunk_.bytes();
  }

 private:
  void copy(const DeviceView& from, const ZeroedBuffer& to, ElementType type, std::size_t stride) {
    copier_.enqueue(*device_, from, {to.buffer()(), type, from.rows, from.width, 0, stride});
  }

  Device* device_;
  const DataShape* shape_;
  StepRunner steps_;
  Batching batching_;
  Dataset chunk_;
  RowCopier copier_;
};

}  // namespace lamina::detail
