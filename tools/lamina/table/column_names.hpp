// Matching the names in a header to those that are wanted.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "table/csv_cells.hpp"
#include "table/unicode.hpp"

namespace lamina::cli {

/// For each of `wanted`, the columns of that name: those spelled exactly so, or failing that, those that
/// differ only in letter case and are not exactly another of `wanted`.
inline std::vector<std::vector<std::size_t>> columns_named(const std::vector<std::string>& wanted,
                                                           const std::vector<std::string>& header) {
  std::map<std::string, std::vector<std::size_t>, std::less<>> exact;
  std::map<std::string, std::vector<std::size_t>> folded;
  for (const std::string& name : wanted) exact[std::string{trimmed(name)}];
  for (std::size_t column = 0; column < header.size(); ++column) {
    const auto same = exact.find(header[column]);
    (same != exact.end() ? same->second : folded[fold_case(header[column])]).push_back(column);
  }
  std::vector<std::vector<std::size_t>> columns;
  columns.reserve(wanted.size());
  for (const std::string& name : wanted) {
    const std::vector<std::size_t>& same = exact.find(trimmed(name))->second;
    // Moved, so that "x" and "X" cannot both take one column.
    columns.push_back(same.empty() ? std::exchange(folded[fold_case(trimmed(name))], {}) : same);
  }
  return columns;
}

}  // namespace lamina::cli
