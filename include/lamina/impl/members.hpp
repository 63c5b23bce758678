#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <lamina/members.hpp>
#include <lamina/model/members.hpp>

namespace lamina {
namespace detail {

inline Model combine_members(const std::vector<Model>& models, Graph (*combine)(const Members&)) {
  Members graphs;
  ElementType precision = ElementType::float16;
  for (const Model& model : models) {
    graphs.push_back(&model.graph());
    precision = std::max<ElementType>(precision, model.precision());
  }
  return {combine(graphs), precision};
}

}  // namespace detail

LAMINA_API Model ensemble(const std::vector<Model>& models) {
  return detail::combine_members(models, detail::ensemble_of);
}

LAMINA_API Model population(const std::vector<Model>& models) {
  return detail::combine_members(
      models, [](const detail::Members& members) { return detail::PopulationWriter{members}.write(); });
}

LAMINA_API MemberWeights member_weights(const Model& population) {
  const detail::MemberTables all{population.graph()};
  MemberWeights weights{std::vector<double>(all.members * all.width), all.width};
  for (const auto& [id, first, width] : all.tables) {
    for (std::size_t member = 0; member < all.members; ++member) {
      convert_elements(population.graph().parameters()[id].elements().slice(member * width, width),
                       writable_elements_of(weights.values).slice(member * all.width + first, width));
    }
  }
  return weights;
}

LAMINA_API Model with_member_weights(const Model& population, const Numbers& weights) {
  const detail::MemberTables all{population.graph()};
  if (weights.size() != all.members * all.width || !is_real(weights.type())) {
    throw ArgumentError(detail::cat("the population got ", weights.size(), " numbers of ",
                                    name_of(weights.type()), "; pass ", all.members, " rows of ", all.width,
                                    " reals"));
  }
  detail::Graph graph = population.graph();
  std::vector<Numbers> parameters = graph.parameters();
  for (const auto& [id, first, width] : all.tables) {
    std::vector<Numbers> entries;
    entries.reserve(all.members);
    for (std::size_t member = 0; member < all.members; ++member)
      entries.push_back(detail::run_of(weights, member * all.width + first, width));
    parameters[id] = detail::joined_numbers(entries);
  }
  graph.set_parameters(std::move(parameters));
  return {std::move(graph), population.precision()};
}

}  // namespace lamina
