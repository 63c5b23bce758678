// Computing with constants ahead of time.
#pragma once

#include <utility>
#include <vector>

#include <lamina/model/evaluate.hpp>

namespace lamina::detail {

/// The numbers of `value`, in a graph without inputs.
inline Numbers fold(const Graph& graph, ValueId value, ElementType type) {
  std::vector<Row> rows;
  for (ValueId next = 0; next <= value; ++next) {
    rows.push_back(Row::sized_for(graph[next]));
    evaluate(graph[next], rows, rows.back());
  }
  return {std::as_const(rows.back()).elements(), type};
}

}  // namespace lamina::detail
