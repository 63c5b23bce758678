// Any run of stages in one launch, a tile of rows at a time: kernels/fused. It is one strategy on plain
// multiply-adds, and one on a matrix unit.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <lamina/strategies/fused/estimate.hpp>
#include <lamina/strategies/fused/program.hpp>
#include <lamina/strategies/fused/token_regions.hpp>
#include <lamina/strategies/strategy.hpp>

namespace lamina::detail::fused {

/// The products that a shape has the registers for. Coarse ones are in half, or in float as TF32.
enum Products : unsigned { coarse = 1U, floats = 2U, doubles = 4U };

struct OfferedShape {
  Shape shape;
  unsigned products;
};

/// Of those with the same name, only the first that suits is offered.
// clang-format off
inline constexpr auto shapes = std::to_array<OfferedShape>({
    {{MatrixUnit::none, 128, 128, 2, 1, 8}, coarse | floats},
    {{MatrixUnit::none, 128, 128, 1, 1, 8}, coarse | floats},
    {{MatrixUnit::none, 64, 128, 2, 1, 8}, coarse | floats},
    {{MatrixUnit::none, 32, 256, 1, 1, 8}, coarse | floats},
    {{MatrixUnit::none, 16, 256, 1, 2, 4}, coarse | floats},
    {{MatrixUnit::none, 16, 256, 1, 1, 4}, coarse | floats | doubles},
    {{MatrixUnit::none, 32, 64, 1, 1, 4}, coarse | floats | doubles},
    {{MatrixUnit::intel_8, 64, 128, 1, 1}, coarse},
    {{MatrixUnit::intel_8, 32, 128, 1, 2}, coarse},
    {{MatrixUnit::intel_8, 32, 32, 1, 2}, coarse},
    {{MatrixUnit::intel_16, 64, 256, 1, 2}, coarse},
    {{MatrixUnit::intel_16, 32, 256, 1, 4}, coarse},
    {{MatrixUnit::intel_16, 64, 64, 1, 2}, coarse},
    {{MatrixUnit::amd_gfx11, 128, 256, 1, 2}, coarse},
    {{MatrixUnit::amd_gfx11, 32, 256, 2, 2}, coarse},
    {{MatrixUnit::amd_gfx11, 64, 64, 2, 1}, coarse},
    {{MatrixUnit::amd_gfx12, 128, 256, 1, 4}, coarse},
    {{MatrixUnit::amd_gfx12, 32, 256, 2, 4}, coarse},
    {{MatrixUnit::amd_gfx12, 64, 64, 2, 2}, coarse},
    {{MatrixUnit::amd_mfma, 128, 256, 2, 4}, coarse | floats},
    {{MatrixUnit::amd_mfma, 32, 256, 4, 4}, coarse | floats},
    {{MatrixUnit::amd_mfma, 32, 64, 4, 2}, coarse | floats},
    {{MatrixUnit::nvidia_turing, 128, 128, 2, 2}, coarse},
    {{MatrixUnit::nvidia_turing, 64, 512, 1, 4}, coarse},
    {{MatrixUnit::nvidia_turing, 64, 256, 2, 2}, coarse},
    {{MatrixUnit::nvidia_turing, 32, 256, 2, 4}, coarse},
    {{MatrixUnit::nvidia_turing, 64, 64, 2, 2}, coarse},
    {{MatrixUnit::nvidia_mma, 64, 256, 2, 4}, coarse},
    {{MatrixUnit::nvidia_mma, 64, 256, 1, 4}, floats | doubles},
    {{MatrixUnit::nvidia_mma, 64, 64, 1, 4}, floats},
    {{MatrixUnit::nvidia_mma, 64, 32, 2, 2}, coarse},
    {{MatrixUnit::nvidia_mma, 32, 512, 2, 4}, coarse},
    {{MatrixUnit::nvidia_mma, 32, 512, 2, 2}, floats | doubles},
    {{MatrixUnit::nvidia_mma, 16, 512, 1, 4}, floats},
    {{MatrixUnit::nvidia_mma, 16, 512, 2, 4}, doubles},
    {{MatrixUnit::nvidia_mma, 16, 256, 1, 8}, coarse},
    {{MatrixUnit::nvidia_wgmma, 128, 512, 1, 4}, coarse},
    {{MatrixUnit::nvidia_wgmma, 128, 256, 1, 4}, coarse},
    {{MatrixUnit::nvidia_wgmma, 128, 128, 1, 4}, coarse},
    {{MatrixUnit::nvidia_wgmma, 96, 256, 1, 4}, coarse},
    {{MatrixUnit::nvidia_wgmma, 64, 512, 1, 4}, coarse | floats},
    {{MatrixUnit::nvidia_wgmma, 64, 256, 1, 4}, coarse},
    {{MatrixUnit::nvidia_wgmma, 64, 256, 1, 2}, floats},
    {{MatrixUnit::nvidia_wgmma, 64, 128, 1, 4}, floats},
    {{MatrixUnit::nvidia_wgmma, 48, 512, 1, 4}, floats},
    {{MatrixUnit::nvidia_wgmma, 32, 512, 1, 8}, coarse},
    {{MatrixUnit::nvidia_wgmma, 32, 512, 1, 4}, floats},
});
// clang-format on

static_assert(std::max_element(shapes.begin(), shapes.end(), [](const auto& a, const auto& b) {
                return a.shape.rows < b.shape.rows;
              })->shape.rows == most_tokens);

inline bool suits(const Problem& problem, const OfferedShape& offered) {
  const Shape& shape = offered.shape;
  const Precision precision = problem.precision;
  const bool is_double = precision.storage == ElementType::float64;
  const Products wanted = is_double                                                      ? doubles
                          : precision.storage == ElementType::float32 && !precision.fast ? floats
                                                                                         : coarse;
  if ((offered.products & wanted) == 0) return false;
  const bool group_fits = shape.group <= problem.device.largest_group;
  if (shape.is_portable())
    return group_fits && shape.registers(precision) < problem.device.capabilities.item_registers;
  if (shape.has_lanes())
    return group_fits && shape.unit == problem.device.capabilities.matrix_unit &&
           matrix::instruction_of(problem) != nullptr;
  return shape.unit <= problem.device.capabilities.matrix_unit &&
         (!is_double || problem.device.capabilities.double_matrix_unit);
}

/// Nothing if it does not fit local memory.
inline std::optional<TileLayout> layout_for(const Problem& problem, const Region& region, const Shape& shape,
                                            std::size_t shares) {
  if (region.token_rows() > shape.rows) return std::nullopt;
  TileLayout ample{problem, region, shape, shares, /*frugal=*/false};
  if (ample.resident_groups() == shape.groups_by_registers(problem.precision)) return ample;
  TileLayout frugal{problem, region, shape, shares, /*frugal=*/true};
  if (frugal.resident_groups() == 0) return std::nullopt;
  return frugal.resident_groups() > ample.resident_groups() ? std::move(frugal) : std::move(ample);
}

/// The work-groups for each tile that fill the device, and share the widest layer evenly.
inline std::size_t shares_to_fill(const Problem& problem, const Region& region, const Shape& shape) {
  if (shape.unit < MatrixUnit::nvidia_mma || !problem.device.capabilities.forward_progress ||
      shape.rows > 32 || region.groups() > 1 || region.token_rows() > 1)
    return 1;
  std::size_t strips = 1;
  for (const RegionStage& stage : region.stages()) {
    if (is_worth_sharing(problem, stage))
      strips = larger(strips, divide_up(stage.columns(), shape.strip_columns()));
  }
  const std::size_t most = larger(1, problem.device.compute_units / divide_up(problem.rows, shape.rows));
  return divide_up(strips, divide_up(strips, most));
}

/// The regions of one stage, of two, and so on.
inline std::vector<Region> regions_from(const Problem& problem, std::size_t first, std::size_t groups) {
  std::vector<Region> regions;
  for (Region region{problem, first, groups}; region.can_extend(problem);) {
    region.extend();
    regions.push_back(region);
  }
  return regions;
}

/// In the groups of the first layer, if the stages before it allow that.
inline std::vector<Region> regions_from(const Problem& problem, std::size_t first) {
  std::vector<Region> plain = regions_from(problem, first, 1);
  const std::size_t next = first + plain.size();
  const Node* dense =
      next < problem.schedule.stages.size() ? problem.schedule.head(next, Operation::dense) : nullptr;
  if (dense == nullptr || dense->product.groups == 1) return plain;
  std::vector<Region> grouped = regions_from(problem, first, dense->product.groups);
  return grouped.size() > plain.size() ? grouped : plain;
}

/// Offers the longest regions that fit, the shortest, and all over tokens. An offer's variant is twice its
/// shape's index, plus one if work-groups share the columns.
inline void add_offers(const Problem& problem, const std::vector<Region>& regions, std::size_t index,
                       std::vector<Offer>& offers) {
  constexpr std::size_t choices = 3;
  const Shape& shape = shapes[index].shape;
  const auto fits = [&](const Region& region) { return layout_for(problem, region, shape, 1).has_value(); };
  const auto longest =
      static_cast<std::size_t>(std::partition_point(regions.begin(), regions.end(), fits) - regions.begin());
  // One stage alone has kernels of its own, but NVIDIA's take neither double nor groups.
  const bool has_own_kernels =
      longest == 0 || shape.unit < MatrixUnit::nvidia_mma ||
      (problem.precision.storage != ElementType::float64 && regions.front().groups() == 1);
  for (std::size_t i = 0; i < longest; ++i) {
    const Region& region = regions[i];
    const std::size_t count = region.stages().size();
    if ((region.token_rows() == 1 && i >= choices && i + choices < longest) ||
        (count == 1 && has_own_kernels))
      continue;
    if (const auto alone = layout_for(problem, region, shape, 1))
      offers.push_back(
          {shape.name() + (region.token_rows() > 1 ? "/tokens" : ""), 2 * index, estimate(*alone), count});
    const std::size_t shares = shares_to_fill(problem, region, shape);
    if (const auto shared = shares > 1 ? layout_for(problem, region, shape, shares) : std::nullopt)
      offers.push_back({shape.name() + "/shared", 2 * index + 1, estimate(*shared), count});
  }
}

inline std::vector<Region> regions_of(const Problem& problem, std::size_t first, bool takes_whole_rows) {
  return takes_whole_rows ? token_regions_from(problem, first) : regions_from(problem, first);
}

template <bool Portable, bool TakesWholeRows>
std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  if (!Portable && problem.device.capabilities.matrix_unit == MatrixUnit::none) return result;
  const std::vector<Region> regions = regions_of(problem, first, TakesWholeRows);
  std::set<std::string> names;
  for (std::size_t i = 0; i < shapes.size() && !regions.empty(); ++i) {
    const Shape& shape = shapes[i].shape;
    if (shape.is_portable() == Portable && suits(problem, shapes[i]) && names.insert(shape.name()).second)
      add_offers(problem, regions, i, result);
  }
  return result;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const std::vector<Region> regions = regions_of(problem, first, offer.takes_whole_rows);
  const Region& region = *std::find_if(regions.begin(), regions.end(), [&](const Region& each) {
    return each.stages().size() == offer.stages;
  });
  const Shape& shape = shapes[offer.variant / 2].shape;
  const std::size_t shares = offer.variant % 2 == 0 ? 1 : shares_to_fill(problem, region, shape);
  std::vector<Launch> result;
  if (const std::optional<TileLayout> layout = layout_for(problem, region, shape, shares))
    result.push_back(TileWriter{*layout}.launch());
  return result;
}

inline constexpr Strategy portable_strategy{"fused_tile", false, offers<true, false>, launches,
                                            offers<true, true>};
inline constexpr Strategy matrix_strategy{"mma_fused_tile", true, offers<false, false>, launches,
                                          offers<false, true>};

}  // namespace lamina::detail::fused
