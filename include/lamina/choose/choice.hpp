// Choosing a strategy for each stage.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/choose/strategy_table.hpp>
#include <lamina/choose/token_rows.hpp>
#include <lamina/strategies/cost.hpp>

namespace lamina::detail {

/// An offer for the stages from `first` on.
struct Choice {
  const Strategy* strategy;
  std::size_t first;
  Offer offer;

  /// As NetworkOptions::strategy takes it.
  [[nodiscard]] std::string name() const { return cat(strategy->name, ':', offer.shape); }
  /// Whether it goes beyond OpenCL 1.2.
  [[nodiscard]] bool is_vendor() const { return strategy->vendor || offer.sub_groups; }
  [[nodiscard]] std::vector<Launch> launches(const Problem& problem) const {
    return launches_of(*strategy, problem, first, offer);
  }
  /// Tells it from every other choice for the same problem.
  [[nodiscard]] std::string id() const { return cat(first, '+', offer.stages, ' ', name()); }
};

/// A choice, and the launches that carry it out.
struct Step {
  Choice choice;
  std::vector<Launch> launches;
};

struct Preferences {
  bool vendor = false;
  /// A strategy, or "strategy:shape", to use wherever it applies.
  std::string forced = {};
  /// Ids of choices to take whatever their estimate, such as those that tuning found.
  std::set<std::string> pinned = {};
  /// The "strategy:shape" names that failed on this device.
  std::set<std::string> rejected = {};
  /// Whether the pinned choices are the only vendor kernels to use.
  bool others_are_portable = false;

  [[nodiscard]] bool prefers(const Choice& choice) const {
    return forced == choice.strategy->name || forced == choice.name() || pinned.contains(choice.id());
  }

  [[nodiscard]] bool rejects(const Choice& choice) const {
    return rejected.contains(choice.name()) ||
           (others_are_portable && choice.is_vendor() && !prefers(choice));
  }
};

inline void require_known_strategy(std::string_view forced) {
  std::vector<std::string> names;
  for (const Strategy& strategy : strategies()) {
    if (forced.empty() || forced.substr(0, forced.find(':')) == strategy.name) return;
    names.emplace_back(strategy.name);
  }
  throw ArgumentError(cat("there is no strategy \"", forced, "\"; choose one of ", join(names)));
}

/// Everything that can run from stage `first` on.
inline std::vector<Choice> choices_at(const Problem& problem, std::size_t first, bool vendor) {
  std::vector<Choice> choices;
  for (const Strategy& strategy : strategies()) {
    if (strategy.vendor && !vendor) continue;
    for (Offer& offer : offers_of(strategy, problem, first)) {
      if (vendor || !offer.sub_groups) choices.push_back({&strategy, first, std::move(offer)});
    }
  }
  return choices;
}

/// Its share of a pass, in microseconds.
inline double cost_of(const Problem& problem, const Choice& choice) {
  return cost::queued(problem, choice.offer.microseconds) - choice.offer.saved;
}

/// The names of all choices for any stage, in order, and each once.
inline std::vector<std::string> offered_names(const Problem& problem, bool vendor) {
  std::set<std::string> names;
  for (std::size_t first = 0; first < problem.schedule.stages.size(); ++first) {
    for (const Choice& choice : choices_at(problem, first, vendor)) names.insert(choice.name());
  }
  return {names.begin(), names.end()};
}

/// The choices that cover all stages: as many as possible as preferred, then in the least estimated time.
/// Empty if some stage has none left.
inline std::vector<Choice> choose(const Problem& problem, const Preferences& preferences) {
  struct Route {
    /// Stages that are not run as preferred, then microseconds, from here to the end.
    std::pair<std::size_t, double> cost;
    std::optional<Choice> choice;
  };
  const std::size_t count = problem.schedule.stages.size();
  std::vector<Route> routes(count + 1);
  for (std::size_t first = count; first-- > 0;) {
    for (Choice& choice : choices_at(problem, first, preferences.vendor)) {
      const std::size_t next = first + choice.offer.stages;
      if ((next < count && !routes[next].choice) || preferences.rejects(choice)) continue;
      const std::pair total{routes[next].cost.first + (preferences.prefers(choice) ? 0 : choice.offer.stages),
                            routes[next].cost.second + cost_of(problem, choice)};
      if (!routes[first].choice || total < routes[first].cost) routes[first] = {total, std::move(choice)};
    }
  }
  std::vector<Choice> chosen;
  for (std::size_t first = 0; routes[first].choice; first += chosen.back().offer.stages)
    chosen.push_back(*routes[first].choice);
  return chosen;
}

}  // namespace lamina::detail
