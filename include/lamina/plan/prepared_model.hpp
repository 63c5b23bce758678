#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <lamina/execute/live_weights.hpp>
#include <lamina/execute/weight_store.hpp>
#include <lamina/model/half_range.hpp>
#include <lamina/model/model.hpp>
#include <lamina/model/recipe.hpp>
#include <lamina/model/repeats.hpp>
#include <lamina/model/token_sections.hpp>

namespace lamina::detail {

/// A model as the device runs it. It never changes but for the layouts of its weights, so clones share it.
class PreparedModel {
 public:
  PreparedModel(const Model& model, ElementType storage)
      : PreparedModel(model, with_merged_repeats(model.graph()), storage) {}

  /// With a copy of the weights as they are now. `weights.repack` takes later ones.
  PreparedModel(const std::shared_ptr<const LiveWeights>& from, ElementType storage)
      : PreparedModel(from->model, Graph{}, storage,
                      detail::schedule(without_simplifying(from->model.graph(), storage)), nullptr) {
    live = from;
    weights.follow(
        {*from->device, make_buffer(*from->device, from->bytes), from->contents_for(schedule.graph)});
    weights.repack(&from->buffer, from->bytes);
  }

  /// The same stages with the weights of `model`, so that the same launches serve. Null if that needs others.
  [[nodiscard]] std::shared_ptr<PreparedModel> with_weights_of(const Model& model) const {
    if (!recipe_) return nullptr;
    Graph merged = with_merged_repeats(model.graph());
    std::optional<Graph> graph = recipe_->apply(merged_, merged, schedule.graph);
    if (!graph) return nullptr;
    // NOLINTNEXTLINE(modernize-make-shared): the constructor is private
    std::shared_ptr<PreparedModel> next{new PreparedModel{
        model, std::move(merged), storage_, {std::move(*graph), schedule.stages, schedule.readers}, recipe_}};
    return next->schedule.sections == schedule.sections ? next : nullptr;
  }

  Model source;
  Schedule schedule;
  bool has_lookups;
  WeightStore weights;
  /// Where its weights came from, if from the device.
  std::weak_ptr<const LiveWeights> live;

 private:
  PreparedModel(const Model& model, const Graph& merged, ElementType storage)
      : PreparedModel(model, merged, storage, Simplification{merged, storage}) {}

  PreparedModel(const Model& model, const Graph& merged, ElementType storage, const Simplification& steps)
      : PreparedModel(model, merged, storage, detail::schedule(steps.result), nullptr) {
    recipe_ = std::make_shared<const ParameterRecipe>(merged_, steps, schedule.graph, storage);
  }

  PreparedModel(Model model, Graph merged, ElementType storage, Schedule stages,
                std::shared_ptr<const ParameterRecipe> recipe)
      : source(std::move(model)),
        schedule(with_token_sections(std::move(stages))),
        has_lookups(!lookups_of(schedule.graph).empty()),
        weights(schedule.graph),
        merged_(std::move(merged)),
        storage_(storage),
        recipe_(std::move(recipe)) {
    if (storage == ElementType::float16) require_half_range(schedule.graph);
  }

  /// What was simplified.
  Graph merged_;
  ElementType storage_;
  std::shared_ptr<const ParameterRecipe> recipe_;
};

}  // namespace lamina::detail
