// The shapes of matmul that take a whole attention: kernels/portable/attention.cl.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include <lamina/strategies/launch_writer.hpp>
#include <lamina/strategies/portable/sides.hpp>
#include <lamina/strategies/stage_cost.hpp>
#include <lamina/strategies/strategy.hpp>

namespace lamina::detail::attention {

struct Shape {
  std::size_t item_queries;
  std::size_t group;
};

inline constexpr auto shapes = std::to_array<Shape>({{4, 64}, {2, 128}, {1, 128}, {1, 32}, {4, 1}});

/// A product, a softmax of its result, and a product with that.
struct Stages {
  const Node* scores;
  const Node* mixing;
  /// Whether a fourth stage puts the heads of each query side by side.
  bool joins_heads;

  [[nodiscard]] std::size_t count() const { return joins_heads ? 4 : 3; }
};

/// Whether the stage is a single operation on the result of the one before, and its only reader.
inline bool only_follows(const Schedule& schedule, std::size_t stage) {
  const ValueId before = schedule.stages[stage - 1].result;
  const Node& result = schedule.graph[schedule.stages[stage].result];
  return schedule.readers[before] == 1 && result.operands == std::vector{before};
}

inline std::optional<Stages> stages_at(const Problem& problem, std::size_t first) {
  const Schedule& schedule = problem.schedule;
  if (first + 3 > schedule.stages.size()) return std::nullopt;
  const Node* scores = schedule.head(first, Operation::matmul);
  const Node* softmax = schedule.head(first + 1, Operation::softmax);
  const Node* mixing = schedule.head(first + 2, Operation::matmul);
  if (scores == nullptr || softmax == nullptr || mixing == nullptr) return std::nullopt;
  const MatMul& sizes = scores->matmul;
  const std::size_t features = mixing->matmul.columns;
  MatMul expected{sizes.rows, sizes.columns, features, sizes.count};
  expected.right = mixing->matmul.right;
  if (sizes.count == 1) expected.left.matrix_step = mixing->matmul.left.matrix_step;
  if (sizes.rows == 1) expected.left.line_step = mixing->matmul.left.line_step;
  const ValueId weights = schedule.stages[first + 1].result;
  if (!only_follows(schedule, first + 1) || softmax->logarithm || softmax->span != sizes.columns ||
      mixing->operands.front() != weights || schedule.readers[weights] != 1 || mixing->matmul != expected ||
      table_of(schedule.graph, *scores) != nullptr || table_of(schedule.graph, *mixing) != nullptr ||
      !problem.is_in_storage_type(schedule.stages[first + 2].result))
    return std::nullopt;
  const bool joins_heads =
      first + 3 < schedule.stages.size() && only_follows(schedule, first + 3) &&
      problem.is_in_storage_type(schedule.stages[first + 3].result) &&
      schedule.graph[schedule.stages[first + 3].result].columns ==
          columns_of({0, features, sizes.rows * features, 1}, sizes.rows, sizes.count, features);
  return Stages{scores, mixing, joins_heads};
}

inline std::size_t row_items(const MatMul& scores, const Shape& shape) {
  return scores.count * divide_up(scores.rows, shape.item_queries);
}

/// Variants count from `first_variant`.
inline std::vector<Offer> offers(const Problem& problem, std::size_t first, std::size_t first_variant) {
  std::vector<Offer> result;
  const std::optional<Stages> stages = stages_at(problem, first);
  if (!stages) return result;
  const MatMul& sizes = stages->scores->matmul;
  const std::size_t held = round_up(sizes.depth, 4) + round_up(stages->mixing->matmul.columns, 4);
  const std::size_t each_score = 24 + static_cast<std::size_t>(cost::instructions(problem.schedule, first));
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const auto [queries, group] = shapes[i];
    const std::size_t registers = queries * held * size_of(problem.precision.real()) / 4;
    if (!problem.fits(group, 0) || registers > smaller(128, problem.device.capabilities.item_registers - 48))
      continue;
    const std::size_t instructions =
        round_up(sizes.columns, 4) * (held * 5 / 4 + queries * (held + each_score));
    const std::size_t groups = divide_up(problem.rows * row_items(sizes, shapes[i]), group);
    // Too few work-items leave a compute unit waiting.
    const std::size_t items =
        larger(divide_up(groups, problem.device.compute_units) * group, group == 1 ? 1 : 384);
    const double time = problem.rates().launch + cost::dispatch(problem, groups) +
                        1.3 * cost::products(problem, items * instructions);
    result.push_back({cat("attention/", queries, '/', group), first_variant + i,
                      group == 1 ? time * cost::wrong_device : time, stages->count()});
  }
  return result;
}

inline Launch launch(const Problem& problem, std::size_t first, const Stages& stages, const Shape& shape) {
  const MatMul& scores = stages.scores->matmul;
  const MatMul& mixing = stages.mixing->matmul;
  const std::size_t features = mixing.columns;
  const MatMul::Side results = stages.joins_heads ? MatMul::Side{0, features, scores.count * features, 1}
                                                  : MatMul::Side{0, scores.rows * features, features, 1};
  LaunchWriter writer{problem};
  writer.define("GROUP", shape.group)
      .define("ITEM_QUERIES", shape.item_queries)
      .define("HEADS", scores.count);
  writer.define("DEPTH", scores.depth).define("FEATURES", features).rows();
  const auto add = [&](const char* name, ValueId value, const MatMul::Side& side, std::size_t lines,
                       std::size_t terms) {
    writer.define(name, side_text(problem.stride(value), side, scores.count, lines, terms)).tensor(value);
  };
  add("QUERIES", stages.scores->operands[0], scores.left, scores.rows, scores.depth);
  add("KEYS", stages.scores->operands[1], scores.right, scores.columns, scores.depth);
  add("VALUES", stages.mixing->operands[1], mixing.right, features, scores.columns);
  add("RESULTS", problem.schedule.stages[first + stages.count() - 1].result, results, scores.rows, features);
  writer.epilogue(first, 3);
  return writer.build(
      "attention", include("portable/attention.cl"),
      {.group_size = shape.group, .tile_units = shape.group, .row_units = row_items(scores, shape)});
}

}  // namespace lamina::detail::attention
