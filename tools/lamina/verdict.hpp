#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "text.hpp"

namespace lamina::cli {

/// Seconds for one batch.
struct Race {
  std::size_t rows = 0;
  double device = 0;
  double cpu = 0;
};

/// From which batch size on the device always wins. `races` is in order of size.
inline std::string verdict(const std::vector<Race>& races) {
  const auto device_wins = [](const Race& race) { return race.device < race.cpu; };
  std::size_t first = races.size();
  while (first > 0 && device_wins(races[first - 1])) --first;
  if (first == 0)
    return cat("The device wins at every batch size tried, from ", counted(races.front().rows, "row"),
               " on.");
  if (first < races.size()) return cat("The device wins from ", counted(races[first].rows, "row"), " on.");
  const std::string largest = counted(races.back().rows, "row");
  if (std::any_of(races.begin(), races.end(), device_wins)) {
    return cat("The device wins at some batch sizes, but loses at ", largest, '.');
  }
  return cat("The device never wins, up to ", largest, ": run this model on the CPU.");
}

}  // namespace lamina::cli
