// The kernels of a training step, chosen and built as a Network's are.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <lamina/plan/plan_builder.hpp>
#include <lamina/train/device/fused_loss_layer.hpp>
#include <lamina/train/device/values.hpp>
#include <lamina/train/device/weights.hpp>

namespace lamina::detail {

/// What a step works on. It must all outlive what is made from it.
struct PassSetting {
  Device& device;
  const StepGraph& step;
  const TrainedParameters& parameters;
  const ValueLayout& layout;
  Weights& weights;
  const DataShape& shape;
  std::string strategy;
};

/// The launches for up to `rows` rows at a time. Each has been built, and fits the device.
class StepPlan {
 public:
  /// A WeightGradient is left as `split_k` unfinished parts. It has no launch if it is part of the fused
  /// layer.
  struct GradientSum {
    std::size_t split_k;
    std::optional<Launch> launch;
  };

  StepPlan(const PassSetting& setting, std::size_t rows) {
    const Schedule& schedule = setting.step.schedule;
    for (std::size_t stage = 0; stage < schedule.stages.size(); ++stage) {
      const ValueId result = schedule.stages[stage].result;
      if (result == setting.step.prediction) prediction_stage = stage;
      if (const Node* dense = schedule.head(stage, Operation::dense)) {
        layouts[result] =
            setting.parameters.find(dense->numbers)->layout(setting.shape.type, is_tied_transpose(*dense));
      }
    }
    const Problem problem{schedule, setting.device.facts,     {setting.shape.type},
                          rows,     setting.layout.strides(), &layouts};
    fused = working_fused_layer(setting, problem);
    Preferences preferences{.forced = setting.strategy};
    stages = PlanBuilder{setting.device, problem}.built_steps(preferences, [&](const Choice& choice) {
      if (fused && choice.first == prediction_stage + 1) return std::vector<Launch>{};
      return choice.launches(problem);
    });
    for (const WeightGradient& each : setting.step.weight_gradients) {
      const bool is_fused = fused && fused->weight_gradient == weight_gradients.size();
      weight_gradients.push_back(is_fused ? GradientSum{fused->groups, {}}
                                          : product_for(setting, each, rows));
    }
  }

  /// As Problem::trained_weights.
  std::map<ValueId, WeightLayout> layouts;
  /// One for each stage. The prediction's is there even with a fused layer, for rows that are only measured.
  std::vector<Step> stages;
  std::size_t prediction_stage = 0;
  std::optional<FusedLossLayer> fused;
  std::vector<GradientSum> weight_gradients;

 private:
  /// Where there is none, the separate kernels do the same.
  [[nodiscard]] std::optional<FusedLossLayer> working_fused_layer(const PassSetting& setting,
                                                                  const Problem& problem) const try {
    std::optional<FusedLossLayer> layer =
        fuse_loss_layer(problem, setting.step, prediction_stage, setting.shape.losses.front());
    return layer && lack_for(setting.device, layer->launch).empty() ? layer : std::nullopt;
  } catch (const BuildError&) {
    return std::nullopt;
  }

  /// Plans it as a graph of one layer: see `write_weight_gradient`.
  [[nodiscard]] GradientSum product_for(const PassSetting& setting, const WeightGradient& wanted,
                                        std::size_t rows) const {
    const std::size_t columns = round_up(setting.step.width(wanted.gradient), 4);
    Graph graph;
    const std::size_t depth = smaller(rows, max_width);
    const Node layer{.operation = Operation::dense, .width = columns, .product = {depth, columns}};
    graph.output({"gradient"}, graph.copy(layer, {graph.input({"input", depth})}));
    const Schedule one_layer = schedule(std::move(graph));
    const std::vector<std::size_t>& all_strides = setting.layout.strides();
    const std::vector strides{wanted.input ? all_strides[*wanted.input] : 0, all_strides[wanted.gradient]};
    const Problem problem{
        one_layer, setting.device.facts, {setting.shape.type}, setting.step.lines(wanted), strides, &layouts};

    Preferences preferences{.forced = setting.strategy};
    const auto write = [&](const Choice& choice) {
      return std::vector{choice.strategy->weight_gradient(problem, choice.offer)};
    };
    Launch launch =
        PlanBuilder{setting.device, problem}.built_steps(preferences, write).front().launches.front();
    std::size_t line_bytes = 0;
    for (const Argument& argument : launch.arguments) {
      if (argument.type == Argument::Type::scratch) line_bytes = argument.bytes;
    }
    return {line_bytes / (columns * size_of(setting.shape.type)), std::move(launch)};
  }
};

}  // namespace lamina::detail
