// The host's side of kernels/matrix/interface.cl: how a work-group lies over a tile, on each matrix unit.
#pragma once

#include <cstddef>
#include <string>

#include <lamina/strategies/problem.hpp>

namespace lamina::detail::fused {

struct Shape {
  MatrixUnit unit;
  std::size_t rows;
  std::size_t group;
  std::size_t most_strips;
  /// Steps of weights that a team fetches at once.
  std::size_t ahead;
  /// Without a matrix unit, the rows of each work-item.
  std::size_t item_rows = 0;

  [[nodiscard]] bool is_portable() const { return unit == MatrixUnit::none; }

  [[nodiscard]] std::size_t team_size() const {
    return is_portable() ? rows / item_rows : unit == MatrixUnit::nvidia_wgmma ? 128 : 32;
  }
  [[nodiscard]] std::size_t teams() const { return group / team_size(); }
  [[nodiscard]] std::size_t strip_columns() const { return is_portable() ? 4 : team_size() / 2; }
  /// A work-item's sums for one strip.
  [[nodiscard]] std::size_t item_sums() const { return rows * strip_columns() / team_size(); }

  [[nodiscard]] std::size_t kept_bytes(Precision precision) const {
    return size_of(is_portable() ? precision.real() : precision.storage);
  }
  [[nodiscard]] std::size_t step_depth(Precision precision) const {
    return is_portable() ? 4 : 32 / kept_bytes(precision);
  }
  /// Whether a float is two numbers to the matrix unit, to keep its accuracy.
  [[nodiscard]] bool splits(Precision precision) const {
    return !is_portable() && precision.storage == ElementType::float32 && !precision.fast;
  }
  /// For sums and weights alone.
  [[nodiscard]] std::size_t registers(Precision precision) const {
    const std::size_t words = size_of(precision.real()) / 4;
    const std::size_t step = is_portable() ? 16 * words : 4;
    const std::size_t parts = splits(precision) ? 1 : 0;
    return most_strips * (item_sums() * (words + parts) + ahead * step * (2 + parts));
  }
  /// How many work-groups a compute unit of 64 Ki registers holds.
  [[nodiscard]] std::size_t groups_by_registers(Precision precision) const {
    return larger(1, 65536 / (group * (registers(precision) + 32)));
  }
  [[nodiscard]] std::size_t local_memory(const DeviceProfile& device) const {
    return is_portable() ? device.local_memory : device.capabilities.vendor_local_memory;
  }
  /// One packet of every row: the unit in which local memory is given out.
  [[nodiscard]] std::size_t packet_bytes() const { return 16 * (rows + 1); }

  [[nodiscard]] std::string name() const {
    return cat(unit == MatrixUnit::nvidia_wgmma ? "hopper" : "", rows, 'x',
               teams() * most_strips * strip_columns(), '/', group);
  }
};

}  // namespace lamina::detail::fused
