// A multi-resolution hash grid, made of a model's ordinary operations. So it is fused, differentiated, saved
// and loaded like any others.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <lamina/base/random.hpp>
#include <lamina/model/model.hpp>

namespace lamina {

/// For `add_hash_grid`.
struct HashGridOptions {
  std::size_t levels = 16;
  /// For each level: a power of two.
  std::size_t features = 2;
  /// A level has at most 2 to this power of entries. One with more corners than that is hashed.
  std::size_t log2_entries = 15;
  /// Corners along each axis of the first level, and their factor from one level to the next.
  std::size_t base_resolution = 16;
  double growth = 1.5;
  std::uint64_t seed = 0;
};

namespace detail {

inline constexpr auto grid_primes =
    std::to_array<std::int64_t>({1, 2654435761, 805459861, 3674653429, 2097192037, 1434869437, 2165219737});

inline void require_valid(const HashGridOptions& grid, std::size_t dimensions) {
  const auto require = [](bool holds, const char* name, auto value, const char* wanted) {
    if (!holds) throw ModelError(cat("a hash grid got ", value, " for ", name, "; pass ", wanted));
  };
  require(dimensions <= grid_primes.size(), "the position's width", dimensions, "at most 7 coordinates");
  require(grid.levels >= 1 && grid.levels <= 128, "levels", grid.levels, "from 1 to 128");
  require(std::has_single_bit(grid.features) && grid.features <= 64, "features", grid.features,
          "a power of two up to 64");
  require(grid.log2_entries >= 1 && grid.log2_entries <= 30, "log2_entries", grid.log2_entries,
          "from 1 to 30");
  require(grid.base_resolution >= 2, "base_resolution", grid.base_resolution, "at least 2");
  require(grid.growth >= 1, "growth", grid.growth, "at least 1");
  const double finest = static_cast<double>(grid.base_resolution) * std::pow(grid.growth, grid.levels - 1);
  require(finest <= 0x1p23, "the last level's resolution", finest,
          "fewer levels or less growth, for at most 8388608");
}

/// What each column of a grid's result needs to know of its level. Places count numbers, not entries.
struct GridColumns {
  GridColumns(const HashGridOptions& grid, std::size_t dimensions) : multipliers(dimensions) {
    const double limit = std::exp2(grid.log2_entries);
    const auto features = static_cast<std::int64_t>(grid.features);
    for (std::size_t level = 0; level < grid.levels; ++level) {
      // In float, so that every precision has the same grid.
      const auto scale =
          static_cast<float>(static_cast<double>(grid.base_resolution) * std::pow(grid.growth, level) - 1);
      const double resolution = std::ceil(scale) + 1;
      const double corners = std::pow(resolution, dimensions);
      const bool hashed = corners > limit;
      const std::int64_t size =
          features * static_cast<std::int64_t>(std::fmin(8 * std::ceil(corners / 8), limit));
      for (std::int64_t feature = 0; feature < features; ++feature) {
        scales.push_back(scale);
        is_hashed.push_back(hashed ? 1 : 0);
        masks.push_back(hashed ? size - 1 : -1);
        sizes.push_back(size);
        starts.push_back(numbers + feature);
        for (std::size_t axis = 0; axis < dimensions; ++axis)
          multipliers[axis].push_back(
              features * (hashed ? grid_primes[axis] : std::llround(std::pow(resolution, axis))));
      }
      numbers += size;
    }
  }

  std::vector<float> scales;
  std::vector<std::int64_t> is_hashed;
  std::vector<std::int64_t> masks;
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> starts;
  /// For each axis.
  std::vector<std::vector<std::int64_t>> multipliers;
  /// In the whole table.
  std::int64_t numbers = 0;
};

/// Every value has the result's width, so that the whole grid is one expression for each column.
class GridBuilder {
 public:
  GridBuilder(Model& model, const GridColumns& columns, Numbers table)
      : model_(&model), columns_(&columns), table_(std::move(table)) {}

  Value build(Value position) {
    using enum Function;
    const Value scales = model_->constant(columns_->scales);
    const Value masks = model_->constant(columns_->masks);
    for (std::uint32_t axis = 0; axis < position.width(); ++axis) {
      const Value x = model_->select(position, std::vector(scales.width(), axis));
      const Value inside = apply(minimum, apply(maximum, x, model_->constant({0})), model_->constant({1}));
      const Value place = apply(add, apply(multiply, inside, scales), model_->constant({0.5}));
      const Value multiplier = model_->constant(columns_->multipliers[axis]);
      const Value lower = apply(multiply, model_->apply(to_integer, {place}), multiplier);
      axes_.push_back({apply(fmod, place, model_->constant({1})),
                       {apply(bit_and, lower, masks), apply(bit_and, apply(add, lower, multiplier), masks)}});
    }
    const Constants shared{model_->constant(columns_->is_hashed), model_->constant(columns_->sizes),
                           model_->constant(columns_->starts)};
    const auto& [fraction, terms] = axes_.front();
    const Value lower = blend(shared, 1, terms[0], terms[0]);
    return mix(lower, blend(shared, 1, terms[1], terms[1]), fraction);
  }

 private:
  struct Axis {
    Value fraction;
    /// Of the place of the corner below, and of that above.
    std::array<Value, 2> terms;
  };

  struct Constants {
    Value is_hashed, sizes, starts;
  };

  Value apply(Function function, Value x, Value y) { return model_->apply(function, {x, y}); }

  Value mix(Value lower, Value upper, Value fraction) {
    return apply(Function::add, lower,
                 apply(Function::multiply, apply(Function::subtract, upper, lower), fraction));
  }

  /// Over the axes from `axis` on. The terms of those before have been joined both ways.
  Value blend(const Constants& shared, std::size_t axis, Value sum, Value hash) {
    using enum Function;
    if (axis == axes_.size()) {
      // The corners on a level's upper edges lie less than one size beyond it.
      const Value place = model_->apply(where, {shared.is_hashed, hash, sum});
      const Value beyond = apply(subtract, place, shared.sizes);
      const Value wrapped = model_->apply(where, {apply(less, place, shared.sizes), place, beyond});
      return model_->lookup(apply(add, wrapped, shared.starts), table_, 1);
    }
    const auto side = [&](Value term) {
      const Value next_sum = apply(add, sum, term);
      return blend(shared, axis + 1, next_sum, apply(bit_xor, hash, term));
    };
    const Value lower = side(axes_[axis].terms[0]);
    return mix(lower, side(axes_[axis].terms[1]), axes_[axis].fraction);
  }

  Model* model_;
  const GridColumns* columns_;
  Numbers table_;
  std::vector<Axis> axes_;
};

}  // namespace detail

/// Adds a grid of features to be trained, as in Instant NGP, and returns those at `position` as
/// [level][feature]. Coordinates go from 0 to 1, and are clamped to that.
inline Value add_hash_grid(Model& model, Value position, const HashGridOptions& options = {}) {
  detail::require_valid(options, position.width());
  const detail::GridColumns columns{options, position.width()};
  const auto size = static_cast<std::size_t>(columns.numbers);
  if (size > detail::max_numbers) {
    throw ModelError(detail::cat("a hash grid has ", size, " numbers; lower log2_entries, for at most ",
                                 detail::max_numbers));
  }
  return detail::GridBuilder{model, columns, detail::uniform_numbers(size, 1e-4, options.seed)}.build(
      position);
}

}  // namespace lamina
