#pragma once

#include <cstddef>
#include <cstdint>

#include <lamina/train/device/pass.hpp>

namespace lamina::detail {

/// The rows that steps are made for.
struct RowSupply {
  std::size_t rows;
  std::size_t row_bytes;
  bool has_labels;
  /// Whether they are one batch in the application's arrays, from which each chunk is copied.
  bool are_arrays = false;
};

/// How the rows are cut up: into a batch for each step, and each batch into chunks that fit the workspace.
struct Batching {
  Batching(const PassSetting& setting, const StepGraph& step, const RowSupply& supply)
      : batch(supply.are_arrays ? supply.rows : smaller(setting.options.batch_rows, supply.rows)) {
    const TrainerOptions& options = setting.options;
    const DeviceFacts& device = setting.device.facts;
    const bool shuffles = options.shuffle && batch < supply.rows;
    const std::size_t limit = byte_limit(device, options);
    const std::size_t row_bytes = step.row_bytes + (shuffles || supply.are_arrays ? supply.row_bytes : 0);
    const std::size_t most =
        larger(1, smaller(limit / row_bytes, most_chunk_rows(device, step.row_bytes + supply.row_bytes)));
    chunk = divide_up(batch, divide_up(batch, most));
    if (shuffles) {
      const std::size_t spare_bytes = limit - smaller(limit, chunk * row_bytes);
      const std::size_t wanted_bytes = std::size_t{1} << (device.is_cpu() ? 19U : 25U);
      window = smaller(supply.rows, chunk + smaller(spare_bytes, wanted_bytes) / supply.row_bytes);
    }
    const std::uint64_t products_between_waits = std::uint64_t{1} << (device.is_cpu() ? 29U : 35U);
    std::uint64_t products = setting.objective.parameters.size();  // The update's share.
    for (const Node& node : step.schedule.graph.nodes())
      products += chunk * node.width * larger(1, node.product.depth / 2);
    const std::uint64_t chunks = products_between_waits / products;
    between_waits = chunks > 2048 ? 2048 : larger(1, static_cast<std::size_t>(chunks));
  }

  std::size_t batch;
  std::size_t chunk = 0;
  /// The rows that are shuffled at once; 0 if they are taken in order.
  std::size_t window = 0;
  /// The chunks that take a small part of a second.
  std::size_t between_waits = 0;

 private:
  static std::size_t byte_limit(const DeviceFacts& device, const TrainerOptions& options) {
    if (options.workspace_limit != 0) return options.workspace_limit;
    return smaller(device.memory / 8, std::size_t{1} << 29U);
  }

  /// Kernels index the values with 32 bits, and a CPU's sum over the rows needs them in its cache.
  static std::size_t most_chunk_rows(const DeviceFacts& device, std::size_t row_bytes) {
    constexpr std::size_t cached_rows = 384;
    const std::size_t addressable = smaller(device.largest_buffer / 2, std::size_t{1} << 31U) / row_bytes;
    return device.is_cpu() ? smaller(addressable, cached_rows) : addressable;
  }
};

}  // namespace lamina::detail
