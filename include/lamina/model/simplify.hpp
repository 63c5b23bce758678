#pragma once

#include <lamina/model/exact_values.hpp>
#include <lamina/model/rebuild.hpp>
#include <lamina/model/simplify/absorb.hpp>
#include <lamina/model/simplify/finish.hpp>
#include <lamina/model/simplify/local.hpp>
#include <lamina/model/wide_values.hpp>

namespace lamina::detail {

/// A graph with the same ports and results that is cheaper to run when stored in `precision`. It shares the
/// weights that it leaves as they are. The time taken is linear in the size of `graph`.
inline Graph simplify(const Graph& graph, ElementType precision) {
  Graph rewritten = rebuild(rewrite_locally(graph, precision), copy_node);
  mark_exact_values(rewritten);
  if (precision == ElementType::float16) mark_wide_sums(rewritten);
  return finish_rewriting(Absorber{rewritten, precision}.run());
}

}  // namespace lamina::detail
