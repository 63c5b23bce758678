// A kernel launch as plain data, before anything is built or allocated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <lamina/base/arithmetic.hpp>
#include <lamina/device/kernel.hpp>
#include <lamina/device/program_cache.hpp>
#include <lamina/parameters/pack.hpp>

namespace lamina::detail {

struct Argument {
  enum class Type : std::uint8_t {
    rows,     ///< A uint: the number of rows.
    tensor,   ///< Two parameters: the buffer of the stored value `id`, and a ulong offset in elements.
    packed,   ///< A read-only buffer of `parameters`. Plans share equal ones.
    scratch,  ///< As a tensor, with `bytes` for each row. The launches of a step share the one of each `id`.
    state,    ///< A buffer of `bytes` for this launch alone, zero at first, and kept from run to run.
    stamp,    ///< A ulong that is new for each launch; memory holds it only by a chance of 2^-64.
    bad_index,  ///< An int that a kernel sets when a look-up is out of range.
    supplied,   ///< One parameter, of `bytes` if above 8, that the launch's owner sets by its `name`.
  };

  Type type = Type::rows;
  std::size_t id = 0;
  std::size_t bytes = 0;
  ParameterBuffer parameters = {};
  std::string name = {};

  [[nodiscard]] bool has_offset() const { return type == Type::tensor || type == Type::scratch; }

  [[nodiscard]] std::size_t parameter_bytes() const {
    return has_offset() ? 16 : larger(8, type == Type::supplied ? bytes : 0);
  }
};

inline Argument supplied_argument(std::string name, std::size_t bytes = 0) {
  return {.type = Argument::Type::supplied, .bytes = bytes, .name = std::move(name)};
}

/// How the number of work-groups follows the number of rows. A row is `row_units` units of work, a tile is
/// `tile_units` of them, and each tile takes `tile_groups` work-groups.
struct Geometry {
  std::size_t group_size = 1;
  std::size_t tile_units = 1;
  std::size_t tile_groups = 1;
  std::size_t row_units = 1;
  /// For kernels whose work-groups loop over the tiles.
  std::size_t most_groups = SIZE_MAX;

  /// The same work-groups for any number of rows.
  static Geometry fixed(Grid grid) { return {grid.group_size, std::size_t{1} << 31U, grid.groups}; }

  [[nodiscard]] Grid grid(std::size_t rows) const {
    return {smaller(divide_up(rows * row_units, tile_units) * tile_groups, most_groups), group_size};
  }
};

struct Launch {
  ProgramSource source;
  std::string kernel;
  std::vector<Argument> arguments;
  Geometry geometry;
  /// The most rows that one launch takes, if the kernel has a limit of its own.
  std::size_t most_rows = SIZE_MAX;
  /// The kernel's rows in each of the plan's.
  std::size_t tokens = 1;

  [[nodiscard]] std::size_t parameter_bytes() const {
    std::size_t bytes = 0;
    for (const Argument& argument : arguments) bytes += argument.parameter_bytes();
    return bytes;
  }
};

}  // namespace lamina::detail
