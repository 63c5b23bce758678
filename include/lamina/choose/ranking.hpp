// Which choices are worth timing.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include <lamina/choose/choice.hpp>

namespace lamina::detail {

/// By the share of its own time that a choice would add to the cheapest cover, without the hopeless ones.
inline std::multimap<double, Choice> ranked_choices(const Problem& problem, bool vendor) {
  const std::size_t count = problem.schedule.stages.size();
  std::vector<Choice> choices;
  for (std::size_t first = 0; first < count; ++first) {
    for (Choice& choice : choices_at(problem, first, vendor)) choices.push_back(std::move(choice));
  }

  // The cheapest covers of the stages before each one, and of those from it on.
  std::vector<double> before(count + 1, std::numeric_limits<double>::infinity());
  std::vector<double> after = before;
  before.front() = after.back() = 0;
  for (const Choice& choice : choices) {
    double& time = before[choice.first + choice.offer.stages];
    time = std::min<double>(time, before[choice.first] + cost_of(problem, choice));
  }
  for (std::size_t i = choices.size(); i-- > 0;) {
    const Choice& choice = choices[i];
    double& time = after[choice.first];
    time = std::min<double>(time, cost_of(problem, choice) + after[choice.first + choice.offer.stages]);
  }

  std::multimap<double, Choice> ranked;
  for (Choice& choice : choices) {
    const double cover =
        before[choice.first] + cost_of(problem, choice) + after[choice.first + choice.offer.stages];
    const double excess = (cover - after.front()) / cost::queued(problem, choice.offer.microseconds);
    if (std::isfinite(excess)) ranked.emplace(excess, std::move(choice));
  }
  constexpr double hopeless = 0.75;
  constexpr std::size_t fewest = 8;  // The estimates may be wrong.
  while (ranked.size() > fewest && ranked.rbegin()->first >= hopeless) ranked.erase(std::prev(ranked.end()));
  return ranked;
}

}  // namespace lamina::detail
