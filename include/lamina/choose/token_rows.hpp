// Within a TokenSection, a strategy sees the section's own problem, whose rows are the tokens.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <lamina/strategies/strategy.hpp>

namespace lamina::detail {

inline Problem token_problem(const Problem& problem, const TokenSection& section) {
  return {*section.schedule, problem.device, problem.precision, problem.rows * section.tokens};
}

inline std::vector<Offer> offers_within_sections(const Strategy& strategy, const Problem& problem,
                                                 std::size_t first) {
  if (strategy.offers == nullptr) return {};
  const TokenSection* section = problem.schedule.section_ending_after(first);
  if (section != nullptr && section->first <= first)
    return strategy.offers(token_problem(problem, *section), first - section->first);
  std::vector<Offer> offers = strategy.offers(problem, first);
  if (section != nullptr)
    std::erase_if(offers, [&](const Offer& offer) { return first + offer.stages > section->first; });
  return offers;
}

inline std::vector<Offer> offers_of(const Strategy& strategy, const Problem& problem, std::size_t first) {
  std::vector<Offer> offers = offers_within_sections(strategy, problem, first);
  // A kernel for whole rows takes its values as a Network lays them out.
  if (strategy.whole_row_offers == nullptr || !problem.strides.empty()) return offers;
  for (Offer& offer : strategy.whole_row_offers(problem, first)) {
    offer.takes_whole_rows = true;
    offers.push_back(std::move(offer));
  }
  return offers;
}

inline std::vector<Launch> launches_of(const Strategy& strategy, const Problem& problem, std::size_t first,
                                       const Offer& offer) {
  const TokenSection* section = problem.schedule.section_of(first);
  if (section == nullptr || offer.takes_whole_rows) return strategy.launches(problem, first, offer);
  std::vector<Launch> launches =
      strategy.launches(token_problem(problem, *section), first - section->first, offer);
  for (Launch& launch : launches) {
    launch.tokens = section->tokens;
    launch.most_rows /= section->tokens;
    for (Argument& argument : launch.arguments) {
      if (argument.type == Argument::Type::tensor) argument.id = section->values[argument.id];
      if (argument.type == Argument::Type::scratch) argument.bytes *= section->tokens;
      for (PlacedParameter& parameter : argument.parameters)
        parameter.id = section->parameters.at(parameter.id);
    }
  }
  return launches;
}

}  // namespace lamina::detail
