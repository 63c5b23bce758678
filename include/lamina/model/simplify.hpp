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

}  // namespace lamina::detail
