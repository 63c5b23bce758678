// The host's side of kernels/matrix/interface.cl: how a work-group lies over a tile, on each matrix unit.
#pragma once

#include <cstddef>
#include <string>

#include <lamina/strategies/matrix/instructions.hpp>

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
  /// As in kernels/fused/tile.cl. A region sets these.
  std::size_t token_rows = 1;
  std::size_t halo_rows = 0;

  [[nodiscard]] std::size_t batch_rows() const { return rows / token_rows; }
  [[nodiscard]] bool is_portable() const { return unit == MatrixUnit::none; }

  /// Whether it runs on kernels/matrix/lanes.cl, as all units do but NVIDIA's newer ones.
  [[nodiscard]] bool has_lanes() const { return !is_portable() && unit < MatrixUnit::nvidia_mma; }
  [[nodiscard]] const matrix::Instruction& instruction(Precision precision) const {
    return *matrix::instruction_of(unit, precision.storage);
  }

  [[nodiscard]] std::size_t team_size() const {
    if (has_lanes()) return instruction({ElementType::float16}).lanes;
    return is_portable() ? rows / item_rows : unit == MatrixUnit::nvidia_wgmma ? 128 : 32;
  }
  [[nodiscard]] std::size_t teams() const { return group / team_size(); }
  [[nodiscard]] std::size_t strip_columns() const {
    return is_portable() ? 4 : unit == MatrixUnit::nvidia_wgmma ? 64 : 16;
  }
  /// Those that the work-group takes at once.
  [[nodiscard]] std::size_t columns() const { return teams() * most_strips * strip_columns(); }
  /// A work-item's sums for one strip.
  [[nodiscard]] std::size_t item_sums() const { return rows * strip_columns() / team_size(); }

  [[nodiscard]] std::size_t kept_bytes(Precision precision) const {
    return size_of(is_portable() ? precision.real() : precision.storage);
  }
  [[nodiscard]] std::size_t step_depth(Precision precision) const {
    if (has_lanes()) return instruction(precision).depth;
    return is_portable() ? 4 : 32 / kept_bytes(precision);
  }
  /// Whether a float is two numbers to the matrix unit, to keep its accuracy.
  [[nodiscard]] bool splits(Precision precision) const {
    return unit >= MatrixUnit::nvidia_mma && precision.storage == ElementType::float32 && !precision.fast;
  }
  /// For sums and weights alone.
  [[nodiscard]] std::size_t registers(Precision precision) const {
    const std::size_t words = size_of(precision.real()) / 4;
    const std::size_t step = is_portable() ? 16 * words
                             : has_lanes() ? instruction(precision).step_registers
                                           : 4;
    const std::size_t parts = splits(precision) ? 1 : 0;
    return most_strips * (item_sums() * (words + parts) + ahead * step * (2 + parts));
  }
  /// How many work-groups a compute unit of 64 Ki registers holds.
  [[nodiscard]] std::size_t groups_by_registers(Precision precision) const {
    return larger(1, 65536 / (group * (registers(precision) + 32)));
  }
  [[nodiscard]] std::size_t local_memory(const DeviceProfile& device) const {
    return larger(device.local_memory, is_portable() ? 0 : device.capabilities.vendor_local_memory);
  }
  /// One packet of every row: the unit in which local memory is given out.
  [[nodiscard]] std::size_t packet_bytes() const { return 16 * (rows + halo_rows + 1); }

  void define_in(LaunchWriter& writer, Precision precision) const {
    writer.define("GROUP", group).define("TILE_ROWS", rows);
    writer.define("TOKEN_ROWS", token_rows).define("HALO_ROWS", halo_rows);
    writer.define("KEPT_BITS", 8 * kept_bytes(precision)).define("STEP_DEPTH", step_depth(precision));
    writer.define("AHEAD", ahead).define("MOST_STRIPS", most_strips);
  }

  [[nodiscard]] std::string name() const {
    return cat(unit == MatrixUnit::nvidia_wgmma ? "hopper" : "", rows, 'x', columns(), '/', group);
  }
};

}  // namespace lamina::detail::fused
