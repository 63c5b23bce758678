#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <lamina/execute/weight_store.hpp>
#include <lamina/model/half_range.hpp>
#include <lamina/model/model.hpp>
#include <lamina/model/recipe.hpp>
#include <lamina/model/schedule.hpp>

namespace lamina::detail {

/// A model as the device runs it. It never changes but for the layouts of its weights, so clones share it.
class PreparedModel {
 public:
  PreparedModel(const Model& model, ElementType storage)
      : PreparedModel(model, storage, Simplification{model.graph(), storage}) {}

  /// The same stages with the weights of `model`, so that the same launches serve. Null if that needs others.
  [[nodiscard]] std::shared_ptr<PreparedModel> with_weights_of(const Model& model) const {
    std::optional<Graph> graph = recipe_->apply(source.graph(), model.graph(), schedule.graph);
    if (!graph) return nullptr;
    // NOLINTNEXTLINE(modernize-make-shared): the constructor is private
    return std::shared_ptr<PreparedModel>{
        new PreparedModel{model, storage_, {std::move(*graph), schedule.stages, schedule.readers}, recipe_}};
  }

  Model source;
  Schedule schedule;
  bool has_lookups;
  WeightStore weights;

 private:
  PreparedModel(const Model& model, ElementType storage, const Simplification& steps)
      : PreparedModel(model, storage, detail::schedule(steps.result), nullptr) {
    recipe_ = std::make_shared<const ParameterRecipe>(source.graph(), steps, schedule.graph, storage);
  }

  PreparedModel(Model model, ElementType storage, Schedule stages,
                std::shared_ptr<const ParameterRecipe> recipe)
      : source(std::move(model)),
        schedule(std::move(stages)),
        has_lookups(!lookups_of(schedule.graph).empty()),
        weights(schedule.graph),
        storage_(storage),
        recipe_(std::move(recipe)) {
    if (storage == ElementType::float16) require_half_range(schedule.graph);
  }

  ElementType storage_;
  std::shared_ptr<const ParameterRecipe> recipe_;
};

}  // namespace lamina::detail
