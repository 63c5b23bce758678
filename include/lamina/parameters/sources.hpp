// One layout in terms of another, so that a kernel can pack any layout that the host can.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include <lamina/parameters/pack.hpp>

namespace lamina::detail {

/// Where a layout in PanelOrder has the number at `index` of the model's order.
inline std::size_t place_in(const WeightLayout& layout, std::size_t index) {
  const auto [panel, run] = std::get<PanelOrder>(layout.order);
  const std::size_t k = index % layout.depth;
  const std::size_t column = index / layout.depth % layout.columns;
  const std::size_t group = index / layout.depth / layout.columns;
  return group * layout.group_elements() + (column - column % panel) * layout.padded_depth +
         (k / run * panel + column % panel) * run + k % run;
}

/// Whether the layout starts with all the numbers in the model's order.
inline bool is_list(const WeightLayout& layout) {
  const auto* panels = std::get_if<PanelOrder>(&layout.order);
  return panels != nullptr && layout.groups == 1 &&
         (layout.columns == 1 ? panels->panel == 1 : layout.padded_depth == 1);
}

/// For each element of `to`, its place in `from` counting from 1, or 0 for padding. The host's packer is
/// given those places in digits that even half holds exactly.
inline std::vector<std::uint32_t> sources_of(WeightLayout to, const WeightLayout& from) {
  constexpr std::size_t base = 2048;
  if (auto* fragments = std::get_if<FragmentOrder>(&to.order)) fragments->tf32 = false;
  std::vector<std::uint32_t> sources(to.elements());
  for (std::uint64_t unit = 1; unit <= from.elements(); unit *= base) {
    std::vector<float> digits(from.groups * from.columns * from.depth);
    for (std::size_t i = 0; i < digits.size(); ++i)
      digits[i] = static_cast<float>((place_in(from, i) + 1) / unit % base);
    const Bytes packed = pack({{0, to}}, {Numbers{elements_of(digits), nullptr}});
    digits.resize(sources.size());
    convert_elements({packed.data(), sources.size(), to.type}, writable_elements_of(digits));
    for (std::size_t i = 0; i < sources.size(); ++i)
      sources[i] += static_cast<std::uint32_t>(digits[i]) * static_cast<std::uint32_t>(unit);
  }
  return sources;
}

}  // namespace lamina::detail
