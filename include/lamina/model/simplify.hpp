#pragma once

#include <lamina/model/rebuild.hpp>
#include <lamina/model/simplify/absorb.hpp>
#include <lamina/model/simplify/local.hpp>

namespace lamina::detail {

/// A graph with the same ports and results that is cheaper to run when stored in `precision`. It shares the
/// weights that it leaves as they are. The time taken is linear in the size of `graph`.
inline Graph simplify(const Graph& graph, ElementType precision) {
  const Graph rewritten = rebuild(rewrite_locally(graph, PrecisionLimits::of(precision)), copy_node);
  return rebuild(Absorber{rewritten, precision}.run(), copy_node);
}

}  // namespace lamina::detail
