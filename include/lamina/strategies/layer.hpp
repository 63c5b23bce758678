// Dense layers, and chains of them, as strategies see them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <lamina/model/input_slices.hpp>
#include <lamina/strategies/problem.hpp>

namespace lamina::detail {

/// A stage that begins with a dense layer.
struct Layer : Product {
  const Node* node;
  ValueId input;
  ValueId result;
  /// What the stage before would put together as `input`, if the layer reads that in place instead.
  std::vector<Slice> slices = {};
  /// A softmax or a norm of the whole result, in the next stage, whose result is then the layer's.
  const Node* norm = nullptr;
  /// Above 1, its rows overlap: see Schedule::windows.
  std::size_t windows = 1;
  std::size_t stage = 0;

  [[nodiscard]] std::size_t last_stage() const { return norm == nullptr ? stage : stage + 1; }
  [[nodiscard]] std::size_t stages_before() const { return slices.empty() ? 0 : 1; }
};

inline Layer layer_at(const Schedule& schedule, std::size_t stage) {
  const Node* dense = schedule.head(stage, Operation::dense);
  Layer layer{dense->product, dense, dense->operands.front(), schedule.stages[stage].result};
  layer.windows = schedule.windows_of(layer.input);
  layer.stage = stage;
  return layer;
}

/// The rows that a layer's kernel sees: each position is one.
inline std::size_t rows_of(const Problem& problem, const Layer& layer) {
  return problem.rows * layer.positions;
}

/// What a chain takes in beside its layers.
enum class Extras : std::uint8_t {
  none,
  norms,  ///< After any layer, a norm that alone reads its result.
  ends,   ///< Slices before the first layer, and a norm after the last, whose own result may be stored too.
};

inline std::size_t stages_of(const std::vector<Layer>& chain) {
  std::size_t stages = 0;
  for (const Layer& layer : chain) stages += layer.stages_before() + (layer.norm == nullptr ? 1 : 2);
  return stages;
}

/// The softmax or norm in `stage`, if it takes all of `value` as one run and can join a chain.
inline const Node* norm_of(const Schedule& schedule, std::size_t stage, ValueId value, Extras extras) {
  const Node* norm = schedule.head(stage, Operation::softmax);
  if (norm == nullptr) norm = schedule.head(stage, Operation::layer_norm);
  if (norm == nullptr || norm->operands.front() != value || norm->span != norm->width) return nullptr;
  const Node& result = schedule.graph[schedule.stages[stage].result];
  const bool stores_value =
      extras == Extras::ends && norm->width % 4 == 0 && !schedule.stages[stage].reads.contains(value);
  return (schedule.readers[value] == 1 || stores_value) && result.kind == Kind::real && !result.wide
             ? norm
             : nullptr;
}

/// The plain dense layers in the `most` stages from `first` on, as long as each is the only reader of the one
/// before. The values between them need never be stored. Empty if none starts at stage `first`.
inline std::vector<Layer> chain_at(const Schedule& schedule, std::size_t first, std::size_t most,
                                   Extras extras = Extras::none) {
  std::vector<Layer> chain;
  const std::size_t end = smaller(schedule.stages.size(), first + most);
  const std::vector<Slice> slices =
      extras == Extras::ends ? input_slices(schedule, first) : std::vector<Slice>{};
  for (std::size_t stage = slices.empty() ? first : first + 1; stage < end; ++stage) {
    const Node* dense = schedule.head(stage, Operation::dense);
    if (dense == nullptr || !is_plain_dense(*dense)) break;
    const ValueId input = dense->operands.front();
    if (!chain.empty() && (input != chain.back().result || schedule.readers[input] != 1)) break;
    Layer& layer = chain.emplace_back(layer_at(schedule, stage));
    if (chain.size() == 1) layer.slices = slices;
    if (extras != Extras::none && stage + 1 < end)
      layer.norm = norm_of(schedule, stage + 1, layer.result, extras);
    if (layer.norm == nullptr) continue;
    layer.result = schedule.stages[++stage].result;
    if (extras == Extras::ends) break;
  }
  return chain;
}

}  // namespace lamina::detail
