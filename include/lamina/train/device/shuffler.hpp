// The host's side of kernels/train/shuffle.cl.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <lamina/train/device/dataset.hpp>
#include <lamina/train/device/helper_kernel.hpp>

namespace lamina::detail {

/// Serves the rows of a Dataset in a shuffled order. It copies many batches at once into a window, so that a
/// step needs no launch for that.
class Shuffler {
 public:
  Shuffler(Device& device, const DataShape& shape, const Dataset& data, std::size_t window_rows)
      : device_(&device),
        data_(&data),
        shuffle_(device, helper_launch(device.facts, shape.type, "shuffle_rows", include("train/shuffle.cl"),
                                       supplied_arguments({"first", "end", "count", "key", "packets"}))),
        group_(shuffle_.largest_group()),
        window_{{device, shape.input_type, window_rows * shape.stride()},
                {device, shape.type, window_rows * data.target_width},
                window_rows,
                data.has_labels,
                data.target_width} {
    const std::size_t packets = shape.stride() * size_of(shape.input_type) / 16;
    team_ = smaller(group_, std::bit_ceil(packets));
    shuffle_.supply("packets").set(to_uint(packets), to_uint(data.target_width), to_uint(team_),
                                   data.inputs.buffer(), data.targets.buffer(), window_.inputs.buffer(),
                                   window_.targets.buffer());
  }

  void start_order(std::uint64_t key) {
    key_ = key;
    first_ = end_ = 0;
  }

  /// The `count` rows from place `first` of the order on. They are valid until the next call.
  DataRows rows(std::size_t first, std::size_t count) {
    if (first < first_ || first + count > end_) {
      first_ = first;
      end_ = smaller(first + window_.rows, data_->rows);
      shuffle_.supply("first").set(to_uint(first), to_uint(end_), to_uint(data_->rows), cl_ulong{key_});
      shuffle_.enqueue_grid(device_->queue, {divide_up((end_ - first_) * team_, group_), group_});
    }
    return {&window_, first - first_, count};
  }

  [[nodiscard]] std::size_t bytes() const { return window_.bytes(); }

 private:
  Device* device_;
  const Dataset* data_;
  BoundLaunch shuffle_;
  std::size_t group_;
  std::size_t team_ = 1;
  Dataset window_;
  std::uint64_t key_ = 0;
  std::size_t first_ = 0;
  std::size_t end_ = 0;
};

}  // namespace lamina::detail
