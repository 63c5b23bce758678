#pragma once

#include <utility>
#include <vector>

#include <lamina/model/exact_values.hpp>
#include <lamina/model/rebuild.hpp>
#include <lamina/model/scan/trim.hpp>
#include <lamina/model/simplify/absorb.hpp>
#include <lamina/model/simplify/finish.hpp>
#include <lamina/model/simplify/local.hpp>
#include <lamina/model/wide_values.hpp>

namespace lamina::detail {

/// Each stage of `simplify`, from which a ParameterRecipe learns where the result's numbers came from.
struct Simplification {
  Simplification(const Graph& graph, ElementType precision) {
    RewriteState state;
    rewritten = rebuild(rewrite_locally(with_trimmed_scans(graph), precision, state), copy_node);
    pinned = std::move(state.pinned);
    mark_exact_values(rewritten);
    if (precision == ElementType::float16) mark_wide_sums(rewritten);
    Absorber absorber{rewritten, precision};
    folded = absorber.run();
    folds = absorber.folds();
    result = finish_rewriting(folded);
  }

  Graph rewritten;
  /// As in RewriteState.
  std::vector<Numbers> pinned;
  std::vector<Fold> folds;
  /// The nodes of `rewritten`, after `folds`.
  Graph folded;
  Graph result;
};

/// A graph with the same ports and results that is cheaper to run when stored in `precision`. It shares the
/// weights that it leaves as they are. The time taken is linear in the size of `graph`.
inline Graph simplify(const Graph& graph, ElementType precision) {
  return Simplification{graph, precision}.result;
}

/// As `simplify` gives it to the kernels, but with every parameter as it is, so that any values may take its
/// place.
inline Graph without_simplifying(const Graph& graph, ElementType precision) {
  Graph result = rebuild(graph, [&](Graph& target, Node node, std::vector<ValueId> operands) {
    node.wide = node.wide && precision == ElementType::float16;
    return target.copy(std::move(node), std::move(operands));
  });
  mark_exact_values(result);
  if (precision == ElementType::float16) mark_wide_sums(result);
  return finish_rewriting(result);
}

}  // namespace lamina::detail
