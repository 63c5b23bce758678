// How a model's numbers lie in a device buffer. A layout is a value, so any packer can make it.
#pragma once

#include <compare>
#include <cstddef>
#include <variant>
#include <vector>

#include <lamina/base/arithmetic.hpp>
#include <lamina/model/node.hpp>

namespace lamina::detail {

/// [column / panel][k / run][column % panel][k % run]. Panels of one column are the matrix as the model has
/// it, and one wide panel is its transpose.
struct PanelOrder {
  std::size_t panel = 1;
  std::size_t run = 1;

  auto operator<=>(const PanelOrder&) const = default;
};

/// Blocks of 16 × 16 as a matrix unit reads them, in pieces of 512 bytes: see fragments.hpp.
struct FragmentOrder {
  enum class Operand : std::uint8_t {
    right,       ///< For inputs as ldmatrix delivers them.
    right_lane,  ///< For inputs of which a lane has four consecutive columns.
    left,        ///< The product is transposed, and a lane gets two consecutive columns.
  };

  Operand operand = Operand::right;
  /// Pieces are [step][block] and in the order of local memory, rather than [block][step] and in that of
  /// registers.
  bool for_warp_groups = false;
  /// Whether floats are rounded to TF32.
  bool tf32 = false;

  auto operator<=>(const FragmentOrder&) const = default;  // NOLINT(readability-implicit-bool-conversion)
};

/// Of a matrix that the model holds as [column][k]. A bias or a table is one column. Padding is zero.
struct WeightLayout {
  ElementType type = ElementType::float32;
  std::size_t columns = 1;
  std::size_t depth = 0;
  std::size_t padded_depth = 0;
  std::variant<PanelOrder, FragmentOrder> order = {};
  /// Matrices of that layout, one after the other.
  std::size_t groups = 1;
  /// The depth is this many equal parts, which lie `padded_tap` apart.
  std::size_t taps = 1;
  std::size_t padded_tap = 0;

  [[nodiscard]] std::size_t group_elements() const {
    const auto* panels = std::get_if<PanelOrder>(&order);
    return round_up(columns, panels == nullptr ? 16 : panels->panel) * padded_depth;
  }
  [[nodiscard]] std::size_t elements() const { return groups * group_elements(); }
  [[nodiscard]] std::size_t bytes() const { return elements() * size_of(type); }

  auto operator<=>(const WeightLayout&) const = default;
};

/// `count` columns from `first` on, as [column][k] in the layout's type and padded depth.
inline void convert_columns(ConstElements from, const WeightLayout& layout, std::size_t first,
                            std::size_t count, std::byte* to) {
  const Elements rows{to, count * layout.padded_depth, layout.type};
  const std::size_t tap_depth = layout.depth / layout.taps;
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t tap = 0; tap < layout.taps; ++tap) {
      convert_elements(from.slice((first + i) * layout.depth + tap * tap_depth, tap_depth),
                       rows.slice(i * layout.padded_depth + tap * layout.padded_tap, tap_depth));
    }
  }
}

/// A parameter of the scheduled graph, and its place in a buffer.
struct PlacedParameter {
  ParameterId id = Parameter::none;
  WeightLayout layout;
  std::size_t first_byte = 0;

  auto operator<=>(const PlacedParameter&) const = default;
};

/// The contents of one read-only buffer, in the order of their places.
using ParameterBuffer = std::vector<PlacedParameter>;

inline std::size_t bytes_of(const ParameterBuffer& buffer) {
  return buffer.empty() ? 0 : buffer.back().first_byte + buffer.back().layout.bytes();
}

/// Puts `more` after the contents of `buffer`, and returns its first byte, a multiple of `alignment`.
inline std::size_t append_parameters(ParameterBuffer& buffer, const ParameterBuffer& more,
                                     std::size_t alignment = 1) {
  const std::size_t start = round_up(bytes_of(buffer), alignment);
  for (const PlacedParameter& each : more) buffer.push_back({each.id, each.layout, start + each.first_byte});
  return start;
}

}  // namespace lamina::detail
