// Within a TokenSection, a strategy sees the section's own problem, whose rows are the tokens.
#pragma once

#include <cstddef>
#include <vector>

#include <lamina/strategies/strategy.hpp>

namespace lamina::detail {

inline Problem token_problem(const Problem& problem, const TokenSection& section) {
  return {*section.schedule, problem.device, problem.precision, problem.rows * section.tokens};
}

/// The first section that ends after `stage`.
inline const TokenSection* next_section(const Strategy& strategy, const Problem& problem, std::size_t stage) {
  return strategy.takes_whole_rows ? nullptr : problem.schedule.section_ending_after(stage);
}

inline std::vector<Offer> offers_of(const Strategy& strategy, const Problem& problem, std::size_t first) {
  const TokenSection* section = next_section(strategy, problem, first);
  if (section != nullptr && section->first <= first)
    return strategy.offers(token_problem(problem, *section), first - section->first);
  std::vector<Offer> offers = strategy.offers(problem, first);
  if (section != nullptr)
    std::erase_if(offers, [&](const Offer& offer) { return first + offer.stages > section->first; });
  return offers;
}

inline std::vector<Launch> launches_of(const Strategy& strategy, const Problem& problem, std::size_t first,
                                       const Offer& offer) {
  const TokenSection* section = next_section(strategy, problem, first);
  if (section == nullptr || section->first > first) return strategy.launches(problem, first, offer);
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
