// A region on a shape: who computes what, and where each value lies in local memory.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <optional>
#include <vector>

#include <lamina/strategies/fused/region.hpp>
#include <lamina/strategies/fused/shape.hpp>

namespace lamina::detail::fused {

/// `Dense` and `Runs` in kernels/fused say what these mean.
struct StageLayout {
  std::size_t strips = 1;
  std::size_t passes = 1;
  std::size_t split_k = 1;
  std::size_t shares = 1;
  bool in_place = false;
  std::size_t team = 1;
  std::size_t lanes = 1;
  std::size_t scratch = 0;
};

/// A smaller layer is read sooner than its result is exchanged.
inline bool is_worth_sharing(const Problem& problem, const RegionStage& stage) {
  return stage.is_dense() && stage.head->numbers.size() * size_of(problem.precision.storage) >= (96U << 10U);
}

/// The Problem and the Region must outlive it.
class TileLayout {
 public:
  /// With `frugal`, a layer's result takes its operand's place where it can, for the price of a barrier.
  TileLayout(const Problem& problem, const Region& region, const Shape& shape, std::size_t shares,
             bool frugal)
      : problem_(&problem),
        region_(&region),
        shape_(shape),
        shares_(shares),
        places_(region.values().size()),
        rest_places_(region.values().size()) {
    shape_.token_rows = region.token_rows();
    shape_.halo_rows = round_up(region.halo_rows(), 2);
    for (std::size_t stage = 0; stage < region.stages().size(); ++stage) add(stage, frugal);
  }

  [[nodiscard]] const Problem& problem() const { return *problem_; }
  [[nodiscard]] const Region& region() const { return *region_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// Work-groups that share the columns of a tile, and all that take its rows.
  [[nodiscard]] std::size_t shares() const { return shares_; }
  [[nodiscard]] std::size_t tile_groups() const { return shares_ * region_->groups(); }
  [[nodiscard]] std::size_t work_groups() const {
    return divide_up(problem_->rows, shape_.batch_rows()) * tile_groups();
  }
  [[nodiscard]] const std::vector<StageLayout>& stages() const { return stages_; }
  [[nodiscard]] std::size_t packets() const { return larger(packets_, 1); }
  [[nodiscard]] std::size_t local_bytes() const { return packets() * shape_.packet_bytes(); }

  /// How many work-groups a compute unit holds with `more_bytes` of local memory; 0 if one does not fit.
  [[nodiscard]] std::size_t resident_groups(std::size_t more_bytes = 0) const {
    const std::size_t bytes = local_bytes() + more_bytes;
    if (bytes > shape_.local_memory(problem_->device)) return 0;
    // A compute unit has several times what OpenCL gives one work-group.
    const std::size_t unit_bytes = shape_.local_memory(problem_->device) * (shape_.is_portable() ? 4 : 1);
    return smaller(larger(1, unit_bytes / (bytes + 1024)), shape_.groups_by_registers(problem_->precision));
  }

  [[nodiscard]] std::size_t place(std::size_t value) const { return places_[value]; }

  /// Of the second parts of a split operand.
  [[nodiscard]] std::optional<std::size_t> rest_place(std::size_t value) const { return rest_places_[value]; }

  [[nodiscard]] std::size_t steps(const RegionStage& dense) const {
    return dense.tokens.taps *
           divide_up(region_->values()[dense.operand].width, shape_.step_depth(problem_->precision));
  }

  /// Whether the work-groups of a tile pass the stage's result to each other.
  [[nodiscard]] bool exchanges(std::size_t stage) const {
    const std::size_t index = region_->stages()[stage].result;
    const RegionValue& value = region_->values()[index];
    if (stages_[stage].shares == 1 || !value.last_stage) return false;
    // A gate is needed only by the work-group that has the same columns of the next layer.
    const std::vector<std::size_t>& gates = region_->stages()[*value.last_stage].same_column;
    return value.readers_within > 1 || stages_[*value.last_stage].shares == 1 ||
           std::find(gates.begin(), gates.end(), index) == gates.end();
  }

 private:
  /// Some packets, which are free from stage `end` on.
  struct Span {
    std::size_t first;
    std::size_t size;
    std::size_t end;
  };

  [[nodiscard]] std::size_t packets_of(std::size_t value) const {
    const Precision precision = problem_->precision;
    const std::size_t padded = round_up(region_->values()[value].width, shape_.step_depth(precision));
    return padded * shape_.kept_bytes(precision) / 16;
  }

  /// The first gap that is large enough.
  std::size_t allocate(std::size_t size, std::size_t end) {
    std::size_t first = 0;
    auto next = used_.begin();
    for (; next != used_.end() && next->first < first + size; ++next) first = next->first + next->size;
    used_.insert(next, {first, size, end});
    packets_ = larger(packets_, first + size);
    return first;
  }

  /// A value that `stage` overwrites column by column. Not a padded one, whose last column is read again for
  /// the padding.
  [[nodiscard]] std::optional<std::size_t> replaced_by(std::size_t stage) const {
    for (const std::size_t index : region_->stages()[stage].same_column) {
      const RegionValue& value = region_->values()[index];
      if (value.last_stage == stage && value.width % shape_.step_depth(problem_->precision) == 0)
        return index;
    }
    return std::nullopt;
  }

  void keep(std::size_t index, std::optional<std::size_t> replaced = {}) {
    const RegionValue& value = region_->values()[index];
    const std::size_t end = value.last_stage.value_or(value.first_stage) + 1;
    places_[index] = replaced ? places_[*replaced] : allocate(packets_of(index), end);
    for (Span& span : used_) span.end = span.first == places_[index] ? end : span.end;
    if (value.last_product && shape_.splits(problem_->precision))
      rest_places_[index] = allocate(packets_of(index), *value.last_product + 1);
  }

  [[nodiscard]] std::size_t scratch_bytes(const RegionStage& stage) const {
    return shape_.group * (stage.is_dense() ? shape_.item_sums() : 2) * size_of(problem_->precision.real());
  }

  /// Teams that have no columns share the depth instead, while each still gets a few steps.
  [[nodiscard]] std::size_t split_k(const RegionStage& stage, std::size_t strips) const {
    constexpr std::size_t most_scratch = 32 << 10U;
    if (scratch_bytes(stage) > most_scratch) return 1;
    std::size_t parts =
        larger(1, smaller(shape_.teams() / strips, steps(stage) / larger(shape_.ahead / 2, 4)));
    while (shape_.unit == MatrixUnit::nvidia_wgmma && steps(stage) % parts != 0) --parts;
    return parts;
  }

  [[nodiscard]] StageLayout dense_layout(const RegionStage& stage, bool may_replace) const {
    const std::size_t all = divide_up(stage.columns(), shape_.strip_columns());
    StageLayout layout{.shares = is_worth_sharing(*problem_, stage) && all > 1 ? shares_ : 1};
    const std::size_t own = divide_up(all, layout.shares);
    layout.passes = divide_up(own, shape_.teams() * shape_.most_strips);
    layout.strips = divide_up(own, shape_.teams() * layout.passes);
    layout.split_k = split_k(stage, own);
    layout.in_place = may_replace && layout.passes == 1 && layout.shares == 1;
    return layout;
  }

  [[nodiscard]] StageLayout runs_layout(const RegionStage& stage) const {
    constexpr std::size_t largest_team = 16;
    const std::size_t span = stage.head->span;
    const std::size_t runs = region_->values()[stage.operand].width / span;
    const std::size_t lanes = runs == 1 || span % 4 == 0 ? 4 : 1;
    std::size_t team =
        std::bit_floor(larger(1, smaller(shape_.group / (shape_.rows * runs), span / (2 * lanes))));
    while (team > largest_team || shape_.group % team != 0) team /= 2;
    return {.team = team, .lanes = lanes};
  }

  void add(std::size_t index, bool frugal) {
    const RegionStage& stage = region_->stages()[index];
    const std::vector<RegionValue>& values = region_->values();
    std::erase_if(used_, [&](const Span& span) { return span.end <= index; });
    for (std::size_t value = 0; value < values.size(); ++value) {
      if (values[value].is_loaded && values[value].first_stage == index) keep(value);
    }

    StageLayout layout;
    if (stage.is_dense()) {
      layout = dense_layout(stage, frugal && values[stage.operand].last_product == index);
    } else if (stage.has_runs()) {
      layout = runs_layout(stage);
    }
    if (layout.in_place) {
      std::erase_if(used_, [&](const Span& span) {
        return span.end == index + 1 && (span.first == rest_places_[stage.operand] ||
                                         (span.first == places_[stage.operand] && !stage.rereads_operand));
      });
    }
    if (!stage.is_addressing()) keep(stage.result, replaced_by(index));
    if (layout.split_k > 1 || layout.team > 1)
      layout.scratch = allocate(divide_up(scratch_bytes(stage), shape_.packet_bytes()), index + 1);
    stages_.push_back(layout);
  }

  const Problem* problem_;
  const Region* region_;
  Shape shape_;
  std::size_t shares_;
  std::vector<std::size_t> places_;
  std::vector<std::optional<std::size_t>> rest_places_;
  std::vector<StageLayout> stages_;
  /// In the order of their places.
  std::vector<Span> used_;
  std::size_t packets_ = 0;
};

}  // namespace lamina::detail::fused
