// A strategy's offers, from its table of shapes.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include <lamina/strategies/strategy.hpp>

namespace lamina::detail {

/// `offers`, and before each whose shape has teams its form with sub-group functions, where the device lists
/// those. That one wins the tie, and gives way like any other if the driver cannot build it.
template <class Shape, std::size_t Count>
std::vector<Offer> with_sub_groups(const Problem& problem, const std::array<Shape, Count>& shapes,
                                   const std::vector<Offer>& offers) {
  std::vector<Offer> all;
  for (const Offer& offer : offers) {
    if (shapes[offer.variant].team > 1 && !problem.device.capabilities.sub_group_options.empty()) {
      all.push_back(offer);
      all.back().shape += "/sub_groups";
      all.back().sub_groups = true;
    }
    all.push_back(offer);
  }
  return all;
}

/// A strategy's offers for the dense layer of `stage`, if it has one, with any positions and groups. `Shape`
/// has a `name`, and `estimate` may give nothing for a shape that does not suit the device.
template <class Shape, std::size_t Count, class Time>
std::vector<Offer> layer_offers(const Problem& problem, std::size_t stage,
                                const std::array<Shape, Count>& shapes,
                                Time (*estimate)(const Problem&, const Layer&, const Shape&)) {
  std::vector<Offer> offers;
  if (problem.schedule.head(stage, Operation::dense) == nullptr) return offers;
  for (std::size_t i = 0; i < Count; ++i) {
    if (const std::optional<double> time = estimate(problem, layer_at(problem.schedule, stage), shapes[i]))
      offers.push_back({shapes[i].name(), i, *time});
  }
  return offers;
}

/// The same for the chain of plain layers from stage `first` on, and each of its beginnings, from `least`
/// layers to `most` stages.
template <class Shape, std::size_t Count, class Time>
std::vector<Offer> chain_offers(const Problem& problem, std::size_t first, std::size_t least,
                                std::size_t most, const std::array<Shape, Count>& shapes,
                                Time (*estimate)(const Problem&, const std::vector<Layer>&, const Shape&),
                                Extras extras = Extras::none) {
  std::vector<Offer> offers;
  for (std::vector<Layer> chain = chain_at(problem.schedule, first, most, extras); chain.size() >= least;
       chain = chain_at(problem.schedule, first, stages_of(chain) - 1, extras)) {
    for (std::size_t i = 0; i < Count; ++i) {
      if (const std::optional<double> time = estimate(problem, chain, shapes[i]))
        offers.push_back({shapes[i].name(), i, *time, stages_of(chain)});
    }
  }
  return offers;
}

}  // namespace lamina::detail
