// Where a network's values and weights lie when one kernel runs all of it: kernels/one_launch/row.cl.
#pragma once

#include <bit>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/product.hpp>

namespace lamina::detail::one_launch {

struct Shape {
  /// 1 on a CPU.
  std::size_t group;
  /// Fours of floats that a work-item has in flight, or holds in registers.
  std::size_t unroll;
  /// Whether each dense stage has work-groups of its own. Otherwise one work-group does everything.
  bool multi_group;

  [[nodiscard]] bool for_cpu() const { return group == 1; }
  [[nodiscard]] std::string name() const {
    return multi_group && !for_cpu() ? cat(group, 'x', unroll) : cat(group);
  }
};

/// A dense stage, cut into slices of columns.
struct Slicing {
  Layer layer;
  /// Its first element among the packed weights.
  std::size_t weights = 0;
  std::size_t slice_columns = 0;
  /// The work-items that share a sum.
  std::size_t split_k = 1;

  [[nodiscard]] std::size_t slices() const { return divide_up(layer.width(), slice_columns); }
  [[nodiscard]] std::size_t steps() const { return divide_up(layer.depth, 4 * split_k); }
};

/// The Problem's schedule and device must outlive it.
class RowLayout {
 public:
  /// Places are multiples of this many words, so that no two values share a cache line of tagged words.
  static constexpr std::size_t alignment = 16;
  static constexpr std::size_t most_split_k = 64;

  RowLayout(const Problem& problem, const Shape& shape) : problem_(problem), shape_(shape) {
    for (const ValueId input : problem.graph().input_values()) add_place(input);
    input_words_ = words_;
    std::map<PlacedParameter, std::size_t> packed;
    for (std::size_t stage = 0; stage < problem.schedule.stages.size(); ++stage) {
      add_place(problem.schedule.stages[stage].result);
      if (problem.schedule.head(stage, Operation::dense) == nullptr) continue;
      Slicing& slicing = dense_.emplace(stage, slice(layer_at(problem, stage))).first->second;
      const auto [entry, is_new] = packed.emplace(
          PlacedParameter{slicing.layer.node->numbers.id, weight_layout(slicing.layer)}, weights_);
      slicing.weights = entry->second;
      if (!is_new) continue;
      distinct_.push_back(slicing.layer);
      weights_ += packed_size(slicing.layer);
    }
  }

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// By stage.
  [[nodiscard]] const std::map<std::size_t, Slicing>& dense() const { return dense_; }

  [[nodiscard]] std::size_t place(ValueId value) const { return places_.at(value); }
  [[nodiscard]] std::size_t words() const { return words_; }
  /// The inputs come first.
  [[nodiscard]] std::size_t input_words() const { return input_words_; }

  /// The type in which a value is held and exchanged.
  [[nodiscard]] ElementType type(ValueId value) const {
    return problem_.graph()[value].kind == Kind::real ? problem_.precision.real() : ElementType::int64;
  }
  [[nodiscard]] std::size_t element_words(ValueId value) const { return size_of(type(value)) / 4; }
  [[nodiscard]] std::size_t words(ValueId value) const {
    return problem_.graph()[value].width * element_words(value);
  }

  [[nodiscard]] std::size_t lanes() const {
    return shape_.for_cpu() ? vector_lanes(problem_.device, problem_.precision) : 1;
  }
  [[nodiscard]] std::size_t unroll() const { return shape_.unroll * 4 / size_of(problem_.precision.real()); }

  [[nodiscard]] std::size_t weight_bytes() const { return weights_ * size_of(problem_.precision.storage); }

  /// Without the constants, which are copied there only if there is room.
  [[nodiscard]] std::size_t local_bytes() const {
    constexpr std::size_t flags = 128;
    return 4 * words_ + shape_.group * size_of(problem_.precision.real()) + flags;
  }

  /// Microseconds for the products of two values, whose operands are read one by one.
  [[nodiscard]] double matmul_time() const {
    std::size_t products = 0;
    for (const Node& node : problem_.graph().nodes()) products += node.width * node.matmul.depth;
    return cost::products(problem_, products * (shape_.for_cpu() ? 200 : 32));
  }

  [[nodiscard]] bool fits() const {
    constexpr std::size_t most_stages = 64;  // Bounds the time to compile.
    constexpr std::size_t most_weight_bytes = std::size_t{1} << 25U;
    for (const Node& node : problem_.graph().nodes()) {
      if (node.operation == Operation::scan || table_of(problem_.graph(), node) != nullptr) return false;
    }
    for (const auto& [stage, slicing] : dense_) {
      if (shape_.multi_group && !shape_.for_cpu() && slicing.steps() > unroll()) return false;
    }
    const std::size_t parameter_bytes = 16 * (4 + port_values(problem_.graph()).size());
    return problem_.schedule.stages.size() <= most_stages && problem_.fits(shape_.group, local_bytes()) &&
           weight_bytes() <= most_weight_bytes && parameter_bytes <= problem_.device.parameter_bytes;
  }

  /// All dense stages' weights, in the order that kernels/one_launch/dense_gpu.cl or dense_cpu.cl reads.
  [[nodiscard]] Argument weights() const {
    return packed_weights(distinct_, [this](const Layer& layer) { return weight_layout(layer); });
  }

  [[nodiscard]] WeightLayout weight_layout(const Layer& layer) const {
    return shape_.for_cpu() ? layout_of(problem_, layer, PanelOrder{panel()})
                            : layout_of(problem_, layer, PanelOrder{layer.columns, 4}, 4);
  }

 private:
  [[nodiscard]] std::size_t panel() const { return 2 * lanes(); }

  [[nodiscard]] std::size_t packed_size(const Layer& layer) const { return weight_layout(layer).elements(); }

  [[nodiscard]] Slicing slice(const Layer& layer) const {
    if (shape_.for_cpu()) {
      constexpr std::size_t least_work = 1U << 16U;  // Multiply-adds that are worth a core's attention.
      const std::size_t slices = larger(
          1, smaller(packed_size(layer) * layer.positions / least_work, problem_.device.compute_units));
      const std::size_t unit = layer.is_plain() ? panel() : layer.columns;
      return {.layer = layer, .slice_columns = round_up(divide_up(layer.width(), slices), unit)};
    }
    const std::size_t fours = divide_up(layer.depth, 4);
    const std::size_t least_split_k = shape_.multi_group ? std::bit_ceil(divide_up(fours, unroll())) : 1;
    const std::size_t columns =
        smaller(shape_.group / smaller(least_split_k, most_split_k), std::bit_ceil(layer.width()));
    const std::size_t split_k = smaller(smaller(shape_.group / columns, most_split_k), std::bit_ceil(fours));
    return {.layer = layer, .slice_columns = columns, .split_k = split_k};
  }

  void add_place(ValueId value) {
    places_[value] = words_;
    words_ += round_up(words(value), alignment);
  }

  Problem problem_;
  Shape shape_;
  std::map<ValueId, std::size_t> places_;
  std::map<std::size_t, Slicing> dense_;
  std::vector<Layer> distinct_;
  std::size_t words_ = 0;
  std::size_t input_words_ = 0;
  std::size_t weights_ = 0;
};

}  // namespace lamina::detail::one_launch
