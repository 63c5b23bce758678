#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "train/example_table.hpp"

namespace lamina::cli {

using RowNumbers = std::vector<std::size_t>;

struct RowSplit {
  RowNumbers training;
  RowNumbers held_out;
};

/// Holds `share` of the rows out, at random, but leaves training a row of every category and class.
inline RowSplit split_rows(const ExampleTable& table, double share, std::uint64_t seed) {
  RowNumbers order(table.rows());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random{seed};  // std::shuffle differs between platforms
  for (std::size_t count = order.size(); count > 1; --count)
    std::swap(order[count - 1], order[random() % count]);

  std::vector<bool> is_needed(table.rows());
  const auto keep_each_label = [&](const Column& column) {
    std::vector<bool> seen(column.labels.size());
    for (const std::size_t row : order) {
      if (!column.is_text()) break;
      const auto label = static_cast<std::size_t>(column.values[row]);
      if (!seen[label]) is_needed[row] = seen[label] = true;
    }
  };
  for (const Column& feature : table.features) keep_each_label(feature);
  keep_each_label(table.target);

  RowSplit split;
  const auto wanted = static_cast<std::size_t>(share * static_cast<double>(table.rows()));
  for (const std::size_t row : order)
    (split.held_out.size() < wanted && !is_needed[row] ? split.held_out : split.training).push_back(row);
  return split;
}

}  // namespace lamina::cli
